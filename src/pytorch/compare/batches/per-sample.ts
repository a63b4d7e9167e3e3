import type { MemoryHistory } from "../../history.js";
import { GROWTH } from "./growth.js";
import { Kinds } from "./kinds.js";
import { outlasts, type Side } from "./sides.js";

/** Of the blocks that count, the most of each kind that are live at once. */
function mostLive(history: MemoryHistory, kinds: Int32Array, kindCount: number, counts: (id: number) => boolean) {
  const { startEvent, freedEvent, bytes } = history.blocks;
  const [starts, ends] = [0, 1].map(() => new Int32Array(history.eventCount + 1).fill(-1));
  kinds.forEach((kind, id) => {
    if (bytes[id] === 0 || startEvent[id] < 0 || !counts(id)) return;
    starts[startEvent[id]] = ends[freedEvent[id]] = kind;
  });
  const [live, most] = [0, 1].map(() => new Int32Array(kindCount));
  starts.forEach((kind, event) => {
    if (ends[event] >= 0) live[ends[event]]--;
    if (kind >= 0) most[kind] = Math.max(most[kind], ++live[kind]);
  });
  return most;
}

/**
 * A loop over the samples of a batch makes more blocks, not larger ones. This finds the kinds of which each further sample
 * keeps a whole number more. For each of their blocks, it gives the other run's number of them over this run's.
 */
export function perSampleShares(own: Side, other: Side, growth: Uint8Array): Map<number, number> {
  const kinds = new Kinds();
  const [ownKinds, otherKinds] = [own, other].map((side) => kinds.of(side.callers, side.history.blocks.requestedBytes));
  const keepsSize = (id: number): boolean => growth[id] === GROWTH.fixed || growth[id] === GROWTH.unmatched;
  const hasFixed = new Uint8Array(kinds.count);
  ownKinds.forEach((kind, id) => (hasFixed[kind] |= +(growth[id] === GROWTH.fixed)));
  // Blocks that are never freed go with the number of steps.
  const mayBePerSample = (id: number): boolean => keepsSize(id) && !outlasts(own.history, id);
  const ownMost = mostLive(own.history, ownKinds, kinds.count, mayBePerSample);
  const otherMost = mostLive(other.history, otherKinds, kinds.count, () => true);
  // A block from before the other trace has no caller, and may be one of those that seem to be missing there.
  const { requestedBytes, startEvent } = other.history.blocks;
  const firstSizes = new Set(requestedBytes.filter((_bytes, id) => startEvent[id] < 0));
  const ownBytes = own.history.blocks.requestedBytes;
  const shares = new Map<number, number>();
  ownKinds.forEach((kind, id) => {
    const perSample = (ownMost[kind] - otherMost[kind]) / (own.batch - other.batch);
    const isPerSample =
      hasFixed[kind] &&
      otherMost[kind] > 0 &&
      Number.isInteger(perSample) &&
      perSample > 0 &&
      ownMost[kind] >= perSample * own.batch;
    if (isPerSample && mayBePerSample(id) && !firstSizes.has(ownBytes[id]))
      shares.set(id, otherMost[kind] / ownMost[kind]);
  });
  return shares;
}
