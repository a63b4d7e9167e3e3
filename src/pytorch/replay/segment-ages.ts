import type { Block } from "../model/blocks.js";
import type { Span } from "../spans.js";
import type { Reading } from "./reading.js";
import { runModel } from "./run.js";
import { scenarioFor } from "./scenario.js";

const MOST_TIES = 1024;

/** Sorts segments so that each follows all that are known to be older. Those in or after a cycle go last, unsorted. */
function oldestFirst(younger: readonly Set<number>[]): number[] {
  const olderCounts = new Int32Array(younger.length);
  for (const ids of younger) for (const id of ids) olderCounts[id]++;
  const all = [...olderCounts.keys()];
  const order = all.filter((id) => olderCounts[id] === 0);
  for (const older of order) for (const id of younger[older]) if (--olderCounts[id] === 0) order.push(id);
  return [...order, ...all.filter((id) => olderCounts[id] > 0)];
}

/**
 * Sorts the segments that predate the trace, oldest first. Newer releases break ties between equal free blocks by
 * segment age, which the file does not record. So a trial run follows the recording at each tie, and notes that the
 * chosen segment is older than the others. The rest of that run's result is discarded.
 */
export function orderByAge(reading: Reading): readonly Span[] {
  const { requests, firstSpans } = reading.recording;
  const fixed = firstSpans.filter((span) => !span.expandable);
  if (fixed.length < 2) return firstSpans;
  const younger = fixed.map(() => new Set<number>());
  runModel(scenarioFor({ ...reading, firstSegments: firstSpans }), {
    steer(allocator, pool, id, bytes) {
      const best = allocator.cachedBlock(pool, bytes);
      const tied: Block[] = [];
      for (let at = best; at && at.bytes === best!.bytes && at.segment.id < fixed.length; at = pool.free.after(at)) {
        if (tied.push(at) === MOST_TIES) break;
      }
      const chosen = tied.find((block) => block.address === requests.address[id]);
      if (!chosen) return undefined;
      for (const { segment } of tied) if (segment !== chosen.segment) younger[chosen.segment.id].add(segment.id);
      return chosen;
    },
  });
  const byAge = oldestFirst(younger).map((id) => fixed[id]);
  return [...byAge, ...firstSpans.filter((span) => span.expandable)];
}
