import { aboutToUseHeap, entryOf } from "../../../core/support/index.js";
import { siteNamer } from "../../call-sites.js";
import type { MemoryHistory } from "../../history.js";
import { stackFrames } from "../../snapshot.js";
import type { Run } from "../run.js";

const [HOLDING_BYTES, SIZE_BYTES] = [512, 64];

/** What one site of one run holds. */
export interface Holding {
  readonly site: string | null;
  /** These three are at the moment that is compared. */
  blocks: number;
  requestedBytes: number;
  readonly blocksBySize: Map<number, number>;
  /** The most that it holds at any moment. */
  mostBytes: number;
  /** Its first request and the innermost function that made it. They help to know a line again once it has moved. */
  readonly firstBytes: number;
  readonly callee: string;
}

/** Follows each site's bytes through the run. */
function findMost({ blocks, eventCount }: MemoryHistory, holdings: readonly Holding[], ownerOf: Int32Array): void {
  const { startEvent, endEvent, requestedBytes } = blocks;
  const held = new Float64Array(holdings.length);
  const start = (id: number): void => {
    const holding = holdings[ownerOf[id]];
    holding.mostBytes = Math.max(holding.mostBytes, (held[ownerOf[id]] += requestedBytes[id]));
  };
  // Several blocks can end at one event, so their ends are chained.
  const [starting, ending] = [0, 1].map(() => new Int32Array(eventCount + 1).fill(-1));
  const alsoEnding = new Int32Array(ownerOf.length);
  ownerOf.forEach((owner, id) => {
    if (owner < 0) return;
    if (startEvent[id] < 0) start(id);
    else starting[startEvent[id]] = id;
    alsoEnding[id] = ending[endEvent[id]];
    ending[endEvent[id]] = id;
  });
  for (let event = 0; event < eventCount; event++) {
    for (let id = ending[event]; id >= 0; id = alsoEnding[id]) held[ownerOf[id]] -= requestedBytes[id];
    if (starting[event] >= 0) start(starting[event]);
  }
}

/** Every site of a run, with what it holds at the peak of requested bytes or, with no history, at the end. */
export function holdingsOf({ snapshot, trace }: Run, history: MemoryHistory | undefined, hasSites: boolean): Holding[] {
  const siteOf = siteNamer(snapshot);
  const holdings: Holding[] = [];
  const indices = new Map<string | null, number>();

  function add(stack: number, bytes: number, isLive: boolean): number {
    const site = (hasSites ? siteOf(stack) : undefined) ?? null;
    const index = entryOf(indices, site, () => {
      aboutToUseHeap(HOLDING_BYTES);
      const callee = stackFrames(snapshot, stack).at(0)?.name ?? "";
      const empty = { blocks: 0, requestedBytes: 0, blocksBySize: new Map<number, number>(), mostBytes: 0 };
      return holdings.push({ site, ...empty, firstBytes: bytes, callee }) - 1;
    });
    if (!isLive) return index;
    const holding = holdings[index];
    aboutToUseHeap(SIZE_BYTES);
    holding.blocks++;
    holding.requestedBytes += bytes;
    holding.blocksBySize.set(bytes, (holding.blocksBySize.get(bytes) ?? 0) + 1);
    return index;
  }

  if (!history) {
    for (const { blocks } of trace.segments) for (const block of blocks) add(block.stack, block.requestedBytes, true);
    return holdings.map((holding) => ({ ...holding, mostBytes: holding.requestedBytes }));
  }
  const { bytes, requestedBytes, startEvent, endEvent, stack } = history.blocks;
  const { event } = history.peaks.requested;
  const ownerOf = stack.map((each, id) =>
    bytes[id] > 0 ? add(each, requestedBytes[id], startEvent[id] <= event && event < endEvent[id]) : -1,
  );
  findMost(history, holdings, ownerOf);
  return holdings;
}
