import type { MakeAllocator } from "../../core/allocators/allocator.js";
import type { Lifetime } from "../../core/lifetimes/lifetime.js";
import { isPowerOfTwo } from "../../core/support/index.js";
import { endOf } from "../allocator/heap/extent.js";
import type { Contract } from "../allocator/options.js";
import type { Referee } from "../allocator/referee.js";
import { refereed } from "../allocator/refereed.js";
import type { Task } from "../allocator/task.js";
import type { AllocatorOp, Violation } from "../allocator/types.js";

/** A buffer's start or end. */
export interface Moment {
  readonly id: string;
  readonly lifetime: Lifetime;
  readonly frees: boolean;
}

/** How an allocator fared in a heap of one size. */
export interface Service {
  /** Whether the allocator was made successfully. */
  readonly began: boolean;
  readonly violation?: Violation;
  /** The request that it refused, after which it got no more. */
  readonly refused?: Moment;
  /** Whether the device refused it a segment, which may have made it give back what it would have kept. */
  readonly wasShort: boolean;
  readonly hasSegments: boolean;
  readonly peakBytes: number;
}

/** In the order of time, with the frees of one instant before its requests. A buffer of no bytes needs no block. */
export function momentsOf(lifetimes: readonly Lifetime[]): Moment[] {
  const moments = lifetimes.flatMap((lifetime, index) => {
    const { bytes, start, end } = lifetime;
    const request = { id: `buffer ${index}`, lifetime, frees: false, time: start };
    if (bytes === 0) return [];
    return end === undefined ? [request] : [request, { ...request, frees: true, time: end }];
  });
  return moments.sort((one, other) => one.time - other.time || Number(other.frees) - Number(one.frees));
}

function requestOf({ id, lifetime }: Moment, { traits, contract }: Referee): AllocatorOp {
  const { bytes, align = 1 } = lifetime;
  const request = { op: "allocate", id, bytes, stream: traits.streams ? lifetime.stream : undefined } as const;
  if (contract.align % align === 0) return request;
  if (traits.align && isPowerOfTwo(align)) return { ...request, align };
  // Over-allocate, as a program would, so that an aligned offset lies inside the block.
  return { ...request, bytes: bytes + align - (align % contract.align === 0 ? contract.align : 1) };
}

/** Runs the workload on a new allocator, with each block checked. */
export function* serve(
  make: MakeAllocator,
  moments: readonly Moment[],
  capacity: number,
  contract: Contract,
): Task<Service> {
  let service: Service = { began: false, wasShort: false, hasSegments: false, peakBytes: 0 };
  const { violation } = yield* refereed({ make, capacity, contract, placementOnly: true }, function* (referee) {
    service = { ...service, began: true };
    let [lowest, highest] = [capacity, 0];
    let refused: Moment | undefined;
    for (const moment of moments) {
      const { id, frees } = moment;
      if (!(yield* referee.apply(frees ? { op: "free", id } : requestOf(moment, referee)))) {
        refused = moment;
        break;
      }
      const block = referee.leases.get(id)?.block;
      if (block) [lowest, highest] = [Math.min(lowest, block.offset), Math.max(highest, endOf(block))];
    }
    const segments = referee.gpu?.segments;
    // Some allocators fill a heap from its end.
    const peakBytes = segments?.peakBytes ?? Math.min(highest, capacity - lowest);
    service = { began: true, refused, peakBytes, wasShort: Boolean(segments?.wasFull), hasSegments: Boolean(segments) };
  });
  return { ...service, violation };
}
