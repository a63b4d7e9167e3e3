// A profiler trace has no events for segments. They are worked out from the blocks' addresses and from Total Reserved.
import { roundUp, SEGMENT_STEP_BYTES } from "../../../pytorch/model/sizes.js";
import { UNKNOWN_STREAM } from "../../../pytorch/snapshot.js";
import { type AddressRange, totalBytes } from "../../../pytorch/spans.js";
import type { Moves } from "../moves.js";
import { expandableHoldings } from "./expandable.js";
import { fixedHoldings } from "./fixed.js";
import { hiddenBlocks } from "./hidden-blocks.js";
import { endOf, FROM_BEFORE, type Holding, holding, type Holdings } from "./holding.js";
import { isExpandable } from "./reaches.js";
import { explainFalls } from "./releases.js";

export interface Reserve {
  readonly holdings: readonly Holding[];
  /** They stand for the blocks that no event is about. */
  readonly hidden: readonly AddressRange[];
}

/** Adds what the totals say must be there too. It fits if there is no more than they say. */
function completed(moves: Moves, { first, later, rooms }: Holdings): Reserve & { fits: boolean } {
  const holdings = [...first, ...later];
  let top = holdings.reduce((highest, each) => Math.max(highest, endOf(each)), 0);
  /** Memory whose place the trace does not show goes above all else, where no request can get it. */
  function madeUp(bytes: number, start: number): Holding {
    const segment = holding({ address: roundUp(top, SEGMENT_STEP_BYTES), bytes, start, stream: UNKNOWN_STREAM });
    top = endOf(segment);
    holdings.push(segment);
    return segment;
  }
  const unplacedBytes = (): number =>
    moves.firstReservedBytes - totalBytes(holdings.filter(({ start }) => start === FROM_BEFORE));
  const hide = (): AddressRange[] =>
    hiddenBlocks(
      first.filter(({ end }) => end === Infinity),
      rooms,
      moves.hiddenBytes,
    );

  explainFalls(moves, [...holdings], Math.max(unplacedBytes() - moves.hiddenBytes + totalBytes(hide()), 0), madeUp);
  const hidden = hide();
  const restBytes = moves.hiddenBytes - totalBytes(hidden);
  const fits = unplacedBytes() >= restBytes;
  const bytes = Math.max(unplacedBytes(), restBytes);
  if (bytes > 0) {
    const { address } = madeUp(bytes, FROM_BEFORE);
    if (restBytes > 0) hidden.push({ address, bytes: restBytes });
  }
  return { holdings, hidden, fits };
}

export function reserveOf(moves: Moves, streams: Int32Array, mostReservedBytes: number): Reserve {
  const expandable = isExpandable(moves);
  const attempt = (widens: boolean): ReturnType<typeof completed> =>
    completed(
      moves,
      expandable ? expandableHoldings(moves, mostReservedBytes, widens) : fixedHoldings(moves, streams, widens),
    );
  // Where a free was held back for another stream, best fit explains nothing, and rooms can widen past the totals.
  const widened = attempt(true);
  return widened.fits ? widened : attempt(false);
}
