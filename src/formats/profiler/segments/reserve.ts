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
  /** Made-up blocks that stand for `Moves.hiddenBytes`. */
  readonly hidden: readonly AddressRange[];
}

/**
 * Adds the segments and blocks that the trace's totals imply but its addresses do not show. `fits` is false if the
 * result has more reserved bytes than the totals allow.
 */
function completed(moves: Moves, { first, later, rooms }: Holdings): Reserve & { fits: boolean } {
  const holdings = [...first, ...later];
  let top = holdings.reduce((highest, each) => Math.max(highest, endOf(each)), 0);
  /** Memory at an unknown address is put above all other memory, on a stream that no request uses. */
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
  // A block whose reuse was held back for another stream looks free but is passed over. Widening then goes wrong, and
  // may exceed the totals, so the second attempt does without it.
  const widened = attempt(true);
  return widened.fits ? widened : attempt(false);
}
