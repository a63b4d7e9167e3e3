import { allocate, create, dispose, free, offsetOf } from "../../modules/extents";
import { Heap } from "../../extents/heap";
import { Best } from "../best";
import { alignUp } from "../arithmetic";
import { Problem } from "../problem";
import { Column, Region } from "../region";

/** Offers the layouts that cost next to nothing, so that there is an answer however little time is given. */
export function offerFirstLayouts(region: Region, problem: Problem, best: Best): void {
  const offsets = region.column<i64>(problem.count);
  let stacked: i64 = 0;
  for (let buffer = 0; buffer < problem.count; buffer++) {
    offsets[buffer] = alignUp(stacked, problem.align[buffer]);
    stacked = offsets[buffer] + problem.size[buffer];
  }
  best.offer(offsets);
  const heap = stacked ? create(<f64>stacked, 1) : 0;
  if (!heap) return;
  if (allocateInTurn(changetype<Heap>(heap), problem, offsets, region.column<f64>(problem.count))) best.offer(offsets);
  dispose(changetype<Heap>(heap));
}

/** Places buffers as a best-fit allocator would, with no knowledge of the future. False if the heap refuses one. */
function allocateInTurn(heap: Heap, problem: Problem, offsets: Column<i64>, handles: Column<f64>): bool {
  for (let buffer = 0, ended = 0; buffer < problem.count; buffer++) {
    while (problem.end[problem.byEnd[ended]] <= problem.first[buffer]) free(heap, handles[problem.byEnd[ended++]]);
    const align = problem.align[buffer];
    const handle = allocate(heap, <f64>(problem.size[buffer] + max<i64>(align - problem.unit, 0)));
    if (handle <= 0) return false;
    handles[buffer] = handle;
    offsets[buffer] = alignUp(<i64>offsetOf(heap, handle), align);
  }
  return true;
}
