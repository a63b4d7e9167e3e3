import { TRACE_ACTION } from "../snapshot.js";
import type { Recording } from "./recording.js";

/** A request that ran out of memory is `refused`, and has no `free`. */
export type RequestStep = readonly [step: "allocate" | "refused" | "free", id: number];

/** Every allocation and free in order, including those of blocks that predate or outlast the recording. */
export function* requestsInOrder({ events: { action }, requests }: Recording): Generator<RequestStep> {
  for (const id of requests.first) yield ["allocate", id];
  for (let event = 0; event < action.length; event++) {
    const id = requests.ofEvent[event];
    if (requests.displaced.has(event)) yield ["free", requests.displaced.get(event)!];
    if (action[event] === TRACE_ACTION.alloc) yield ["allocate", id];
    else if (action[event] === TRACE_ACTION.oom) yield ["refused", id];
    else if (action[event] === TRACE_ACTION.free_requested || action[event] === TRACE_ACTION.free_completed) {
      if (requests.endEvent[id] === event) yield ["free", id];
    }
  }
  for (let id = 0; id < requests.address.length; id++) {
    const failed = action[requests.startEvent[id]] === TRACE_ACTION.oom;
    if (!failed && requests.endEvent[id] === action.length) yield ["free", id];
  }
}
