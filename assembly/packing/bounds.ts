import { greatestCommonDivisor } from "./arithmetic";
import { Problem } from "./problem";

/** A lower bound on the peak: `mostLiveBytes`, plus the padding that a common alignment forces. */
export function paddedBound(problem: Problem): i64 {
  let live: i64 = 0;
  let mostLive: i64 = 0;
  let fullest = 0;
  for (let buffer = 0, ended = 0; buffer < problem.count; buffer++) {
    while (problem.end[problem.byEnd[ended]] <= problem.first[buffer]) live -= problem.size[problem.byEnd[ended++]];
    live += problem.size[buffer];
    if (live > mostLive) {
      mostLive = live;
      fullest = problem.first[buffer];
    }
  }
  // The highest buffer needs no padding.
  let mostPadding: i64 = 0;
  for (let buffer = 0; buffer < problem.count && problem.first[buffer] <= fullest; buffer++) {
    if (problem.end[buffer] > fullest) mostPadding = max(mostPadding, problem.size[buffer] - problem.bytes[buffer]);
  }
  return max(mostLive - mostPadding, problem.mostLiveBytes);
}

/** The lowest peak is a multiple of this. */
export function peakGrain(problem: Problem): i64 {
  let grain = problem.unit;
  for (let buffer = 0; buffer < problem.count; buffer++) grain = greatestCommonDivisor(problem.bytes[buffer], grain);
  return grain;
}
