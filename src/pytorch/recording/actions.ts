import { aboutToUseHeap } from "../../core/support/heap-use.js";
import { TRACE_ACTION } from "../snapshot.js";

const { alloc: ALLOC, free_requested: FREE_REQUESTED, segment_alloc: FIRST_DRIVER_ACTION } = TRACE_ACTION;
/** In an array that is growing. */
const NUMBER_BYTES = 24;

/** What one pass over a trace's actions finds, so that later ones can leave most events out. */
export interface ActionIndex {
  readonly allocations: number;
  readonly requestedFrees: number;
  /** The events that take memory from the driver, give it back, or fail. */
  readonly driverEvents: readonly number[];
}

export function indexActions(actions: Uint8Array): ActionIndex {
  const driverEvents: number[] = [];
  let allocations = 0;
  let requestedFrees = 0;
  for (let event = 0; event < actions.length; event++) {
    const action = actions[event];
    allocations += +(action === ALLOC);
    requestedFrees += +(action === FREE_REQUESTED);
    if (action < FIRST_DRIVER_ACTION) continue;
    aboutToUseHeap(NUMBER_BYTES);
    driverEvents.push(event);
  }
  return { allocations, requestedFrees, driverEvents };
}
