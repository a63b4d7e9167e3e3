import type { MakeAllocator } from "../../core/allocators/allocator.js";
import { count, quote } from "../../core/support/index.js";
import { roundUp } from "../allocator/heap/extent.js";
import type { Contract } from "../allocator/options.js";
import type { Task } from "../allocator/task.js";
import { type Moment, serve, type Service } from "./serve.js";

/** The smallest heap is sought to within this share of the lower bound, since each try runs the whole workload. */
const RESOLUTION = 0.001;
/** An allocator whose alignment we were not told most likely still needs a round capacity. */
const ROUND_BYTES = 256;

export interface Trial {
  readonly moments: readonly Moment[];
  readonly contract: Contract;
  readonly lowerBoundBytes: number;
  /** The heaps in which the peak may be measured, in the order in which to try them. */
  readonly roomyCapacities: readonly number[];
  readonly onTry: (capacity: number) => void;
}

export type Rating = { readonly peakBytes: number; readonly smallestHeapBytes: number } | { readonly failure: string };

function failureIn({ violation, refused }: Service, capacity: number): Rating {
  const heap = `In a heap of ${count(capacity, "byte")}`;
  if (violation) return { failure: `${heap} it fails the ${violation.check} check: ${violation.message}` };
  const { id, bytes } = refused!.lifetime;
  return { failure: `${heap} it refuses ${id === undefined ? refused!.id : quote(id)}, of ${count(bytes, "byte")}.` };
}

/**
 * Bisects for the smallest heap that serves the workload. A larger heap may fail where a smaller one serves, so the
 * result need not be the true minimum.
 */
function* smallestHeap(make: MakeAllocator, trial: Trial, peakBytes: number, roomyBytes: number): Task<Rating> {
  const { moments, contract, lowerBoundBytes } = trial;
  const resolutionBytes = Math.floor(lowerBoundBytes * RESOLUTION);
  const align = Math.max(contract.align, resolutionBytes >= ROUND_BYTES ? ROUND_BYTES : 1);
  const stepBytes = roundUp(resolutionBytes, align);
  let [tooSmall, serves] = [roundUp(lowerBoundBytes, align) - align, roomyBytes];
  let takesAnySize = true;
  // The peak is the first guess. Until a heap smaller than the roomy one serves, the guesses rise from there.
  for (let capacity = roundUp(peakBytes, align), rise = stepBytes; serves - tooSmall > stepBytes; rise *= 4) {
    if (!takesAnySize) capacity = Math.max(align, 2 ** Math.ceil(Math.log2(tooSmall + 1)));
    else if (capacity <= tooSmall || capacity >= serves) capacity = roundUp(Math.floor((tooSmall + serves) / 2), align);
    if (capacity >= serves) break;
    trial.onTry(capacity);
    const service = yield* serve(make, moments, capacity, contract);
    if (service.violation && service.began) return failureIn(service, capacity);
    // An allocator that cannot be made at this size, such as a buddy allocator, gets only powers of two from now on.
    if (service.violation && takesAnySize) takesAnySize = false;
    else if (service.violation || service.refused) tooSmall = capacity;
    else serves = service.hasSegments ? Math.min(capacity, roundUp(service.peakBytes, align)) : capacity;
    if (serves === roomyBytes) capacity += rise;
  }
  return { peakBytes, smallestHeapBytes: serves };
}

/** The allocator's peak when room is no object, and the smallest heap in which it refuses nothing. */
export function* rate(make: MakeAllocator, trial: Trial): Task<Rating> {
  for (const capacity of trial.roomyCapacities) {
    trial.onTry(capacity);
    const service = yield* serve(make, trial.moments, capacity, trial.contract);
    const isLast = capacity === trial.roomyCapacities.at(-1);
    // A pool may not start at all in a heap that is less than its first segment.
    if (!service.began && service.violation?.check !== "hang" && !isLast) continue;
    if (service.violation || (service.refused && isLast)) return failureIn(service, capacity);
    if (service.refused || (service.wasShort && !isLast)) continue;
    return yield* smallestHeap(make, trial, service.peakBytes, capacity);
  }
  throw new Error("There is no heap to try.");
}
