import { peaksOf } from "../../history.js";
import { bufferBytes } from "./column-sums.js";
import { GROWTH, isRegular } from "./growth.js";
import type { Scaling } from "./scaling.js";
import { isBrief, outlasts } from "./sides.js";

/** What to take for a size that two runs do not settle: by default it is fixed if never freed, and else proportional. */
export type Guess = "proportional" | "fixed";

/** The size of each of a run's blocks at another batch. */
export function sizesAt(scaling: Scaling, batch: number, guess?: Guess): Float64Array {
  const { own, other, growth, otherBytes, judge, lengthsVary } = scaling;
  const { blocks } = own.history;
  const times = batch / own.batch;
  const otherTimes = batch / other.batch;
  const along = (ownValue: number, otherValue: number): number =>
    Math.max(0, ownValue + ((ownValue - otherValue) * (batch - own.batch)) / (own.batch - other.batch));

  function sizeOf(bytes: number, id: number): number {
    // A request that was refused held nothing.
    if (blocks.bytes[id] === 0) return 0;
    const sum = own.sums.byBuffer.get(id);
    if (sum) return bufferBytes(sum, times);
    if (own.sums.isScratch[id]) return bytes;
    const line = along(bytes, otherBytes[id]);
    const inProportion = bytes * times;
    if (lengthsVary && growth[id] !== GROWTH.fixed && growth[id] !== GROWTH.unmatched) return inProportion;
    const isRounded = judge.areRounded && !scaling.perSample.has(id);
    /** Of two sizes that follow no rule, the one at the nearer batch says more. */
    const unruly = (): number => {
      const isOtherNearer =
        growth[id] !== GROWTH.unmatched && Math.abs(batch - other.batch) < Math.abs(batch - own.batch);
      const [nearBytes, nearTimes] = isOtherNearer ? [otherBytes[id], otherTimes] : [bytes, times];
      return (guess ? guess === "fixed" : outlasts(own.history, id)) ? nearBytes : nearBytes * nearTimes;
    };
    switch (growth[id]) {
      // A line through two rounded sizes would magnify their rounding. The one with less of it is nearer the truth.
      case GROWTH.fixed:
        return Math.min(bytes, otherBytes[id]);
      case GROWTH.proportional:
        return isRounded ? Math.min(inProportion, otherBytes[id] * otherTimes) : line;
      case GROWTH.square:
        return isRounded
          ? Math.min(bytes * times ** 2, otherBytes[id] * otherTimes ** 2)
          : along(Math.sqrt(bytes), Math.sqrt(otherBytes[id])) ** 2;
      case GROWTH.steep:
        if (!isBrief(own.history, id)) return batch * along(bytes / own.batch, otherBytes[id] / other.batch);
        return unruly();
      case GROWTH.between:
        return line;
      case GROWTH.shrinking:
        return bytes / times;
      default:
        return unruly();
    }
  }
  return blocks.requestedBytes.map((bytes, id) => Math.round(sizeOf(bytes, id)));
}

/** These sizes with each that is no tensor's, and so most likely a library's workspace, changed by a factor. */
export function withWorkspacesScaled({ own, growth }: Scaling, sizes: Float64Array, factor: number): Float64Array {
  return sizes.map((bytes, id) =>
    isRegular(growth[id]) || own.sums.isScratch[id] ? bytes : Math.round(bytes * factor),
  );
}

/** The peak of requested bytes at a batch, which takes no model of the allocator. */
export function requestedPeakAt(scaling: Scaling, batch: number, guess?: Guess): number {
  const { blocks, eventCount } = scaling.own.history;
  const requestedBytes = sizesAt(scaling, batch, guess);
  return peaksOf({ eventCount, blocks: { ...blocks, requestedBytes }, segments: [] }).requested.bytes;
}
