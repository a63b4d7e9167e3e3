import { aboutToUseHeap, count, LimitError } from "../../core/support/index.js";
import type { BlockColumns } from "../history.js";
import { type DeviceTrace, NO_STACK, TRACE_ACTION, UNKNOWN_POOL } from "../snapshot.js";
import { AddressTable } from "./address-table.js";

const MAX_LIVE_BLOCKS = 2 ** 22;
/** An estimate of the heap that one entry takes in a growing Map or array. */
const ENTRY_BYTES = 64;
/** The same for one number in a growing array. */
const NUMBER_BYTES = 24;
const FIRST_DRIVER_ACTION = TRACE_ACTION.segment_alloc;
const { alloc: ALLOC, free_requested: FREE_REQUESTED, free_completed: FREE_COMPLETED, oom: OOM } = TRACE_ACTION;

/** A row for each request of the program, including failed requests and blocks that predate the history. */
export interface Requests extends Omit<BlockColumns, "bytes"> {
  /** Indices into `Snapshot.pools`. */
  readonly pool: Int16Array;
  /** The row that each `alloc`, `free_…` and `oom` event is about. */
  readonly ofEvent: Int32Array;
  /** The rows that were live before the first event. */
  readonly first: readonly number[];
  /** By row, the sizes of the blocks that are in the snapshot's final state. */
  readonly finalBytes: ReadonlyMap<number, number>;
  /** Maps an `alloc` event to the row whose address it reused, where no free of that row was recorded. */
  readonly displaced: ReadonlyMap<number, number>;
  readonly allocations: number;
  /** No more blocks than this are live at once. */
  readonly mostLive: number;
  /** Whether frees were recorded with stacks of their own, as `context="all"` does. */
  readonly freesHaveStacks: boolean;
  /** The number of blocks whose free is missing from the trace, as later events or the final state show. */
  readonly lostFrees: number;
}

/** What one pass over a trace's actions finds, so that later passes can skip most events. */
interface ActionIndex {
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

/** Pairs each free with its allocation. A block with no `alloc` event is taken to predate the history. */
export function readRequests(
  { events, segments }: DeviceTrace,
  { allocations, requestedFrees, driverEvents }: ActionIndex,
): Requests {
  const eventCount = events.action.length;
  const finalCount = segments.reduce((total, { blocks }) => total + blocks.length, 0);
  const mostRows = allocations + driverEvents.length + Math.min(eventCount + finalCount, MAX_LIVE_BLOCKS + 1);
  const [address, requestedBytes] = [0, 0].map(() => new Float64Array(mostRows));
  const [startEvent, freedEvent, endEvent, stack] = [0, 0, 0, 0].map(() => new Int32Array(mostRows));
  const stream = new Uint16Array(mostRows);
  const pool = new Int16Array(mostRows);
  const ofEvent = new Int32Array(eventCount);
  const first: number[] = [];
  const displaced = new Map<number, number>();
  const live = new AddressTable();
  let rows = 0;
  let mostLive = 0;
  let lostFrees = 0;
  let freesHaveStacks = false;

  function addRow(start: number, at: number, bytes: number, onStream: number, fromStack: number): number {
    if (start < 0) {
      aboutToUseHeap(ENTRY_BYTES);
      first.push(rows);
    }
    mostLive = Math.max(mostLive, live.size);
    if (Math.max(mostLive, first.length) > MAX_LIVE_BLOCKS) {
      throw new LimitError(`The snapshot is over the limit of ${count(MAX_LIVE_BLOCKS, "live block")}.`);
    }
    address[rows] = at;
    requestedBytes[rows] = bytes;
    startEvent[rows] = start;
    freedEvent[rows] = endEvent[rows] = eventCount;
    stream[rows] = onStream;
    stack[rows] = fromStack;
    pool[rows] = start < 0 ? UNKNOWN_POOL : events.pool[start];
    return rows++;
  }

  /** A recording can skip `free_completed` events on purpose. The block then ends at its `free_requested` event. */
  function endWithoutCompletion(id: number): boolean {
    if (freedEvent[id] === eventCount) lostFrees++;
    else endEvent[id] = freedEvent[id];
    return endEvent[id] < eventCount;
  }

  for (let event = 0; event < eventCount; event++) {
    const action = events.action[event];
    const at = events.address[event];
    if (action === ALLOC) {
      const id = (ofEvent[event] = addRow(event, at, events.bytes[event], events.stream[event], events.stack[event]));
      const before = live.set(at, id);
      if (before < 0 || endWithoutCompletion(before)) continue;
      freedEvent[before] = endEvent[before] = event;
      aboutToUseHeap(ENTRY_BYTES);
      displaced.set(event, before);
    } else if (action === FREE_REQUESTED || action === FREE_COMPLETED) {
      // Most frees complete at the very next event, and then one lookup serves both events.
      const isBrief =
        action === FREE_REQUESTED && events.action[event + 1] === FREE_COMPLETED && events.address[event + 1] === at;
      const completes = isBrief || action === FREE_COMPLETED;
      let id = completes ? live.take(at) : live.get(at);
      if (id < 0) {
        // A free's stack says where it was freed, not where it was allocated.
        id = addRow(-1, at, events.bytes[event], events.stream[event], NO_STACK);
        if (!completes) live.set(at, id);
        else if (!isBrief && requestedFrees > 0) freedEvent[id] = -1;
      }
      ofEvent[event] = id;
      freesHaveStacks ||=
        stack[id] !== NO_STACK && events.stack[event] !== NO_STACK && events.stack[event] !== stack[id];
      if (freedEvent[id] > event) freedEvent[id] = event;
      if (isBrief) ofEvent[++event] = id;
      if (completes) endEvent[id] = event;
    } else if (action === OOM) {
      const id = (ofEvent[event] = addRow(event, 0, events.bytes[event], events.stream[event], events.stack[event]));
      freedEvent[id] = endEvent[id] = event + 1;
    }
  }

  aboutToUseHeap(ENTRY_BYTES * finalCount);
  const finalBytes = new Map<number, number>();
  for (const segment of segments) {
    for (const block of segment.blocks) {
      let id = live.take(block.address);
      if (id < 0) {
        id = addRow(-1, block.address, block.requestedBytes, segment.stream, block.stack);
        if (block.pending) freedEvent[id] = -1;
      }
      finalBytes.set(id, block.bytes);
    }
  }
  live.values().forEach(endWithoutCompletion);

  return {
    address: address.subarray(0, rows),
    requestedBytes: requestedBytes.subarray(0, rows),
    startEvent: startEvent.subarray(0, rows),
    freedEvent: freedEvent.subarray(0, rows),
    endEvent: endEvent.subarray(0, rows),
    stream: stream.subarray(0, rows),
    stack: stack.subarray(0, rows),
    pool: pool.subarray(0, rows),
    ofEvent,
    first: first.sort((one, other) => address[one] - address[other]),
    finalBytes,
    displaced,
    allocations,
    mostLive: mostLive + first.length,
    freesHaveStacks,
    lostFrees,
  };
}
