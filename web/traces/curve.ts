import type { Range } from "./viewport.js";

/** A value after each event. Level `k` holds the greatest of each 2^k, so no peak is lost however far one zooms out. */
export type Curve = readonly Float64Array[];

export function curveOf(values: Float64Array): Curve {
  const levels = [values];
  for (let finer = values; finer.length > 1; finer = levels.at(-1)!) {
    const level = new Float64Array(Math.ceil(finer.length / 2));
    const last = finer.length - 1;
    for (let at = 0; at < level.length; at++) level[at] = Math.max(finer[2 * at], finer[Math.min(2 * at + 1, last)]);
    levels.push(level);
  }
  return levels;
}

/** About `mostPoints` points across a range, as uPlot takes them: a list of events, then a list of values for each curve. */
export function sample(curves: readonly Curve[], { from, to }: Range, mostPoints: number): number[][] {
  const level = Math.min(curves[0].length - 1, Math.max(0, Math.ceil(Math.log2((to - from) / mostPoints))));
  const stride = 2 ** level;
  const first = Math.floor(from / stride);
  // One more point closes the last step.
  const points = Array.from({ length: Math.ceil(to / stride) - first + 1 }, (_, at) => first + at);
  const valuesOf = (values: Float64Array): number[] => points.map((at) => values[Math.min(at, values.length - 1)]);
  return [points.map((at) => at * stride), ...curves.map((curve) => valuesOf(curve[level]))];
}
