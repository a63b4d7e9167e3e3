import { type DeviceTrace, TRACE_ACTION } from "../../snapshot.js";
import { type ColumnSum, ELEMENT_BYTES, LEAST_ROWS } from "./column-sums.js";
import { GROWTH } from "./growth.js";
import type { Scaling } from "./scaling.js";

/** A sum that has too few rows to take a buffer in the recorded run, but will take one at a larger batch. */
export interface UnseenSum extends ColumnSum {
  /** The request for its result. */
  readonly event: number;
}

const LEAST_WIDTH = 16;
const SCRATCH_ACTIONS = [TRACE_ACTION.alloc, TRACE_ACTION.free_requested, TRACE_ACTION.free_completed];

/**
 * The backward pass of a linear layer asks for the gradients of its input (rows × inputs), its weight (inputs × columns)
 * and its bias (columns), one after another. Their sizes give the shape of the bias's sum, but for the size of an element.
 */
export function unseenSums({ own, growth }: Scaling): UnseenSum[] {
  const { requestedBytes, startEvent } = own.history.blocks;
  const growingSizes = new Set(requestedBytes.filter((_bytes, id) => growth[id] === GROWTH.proportional));
  const layers: { bias: number; inputs: number }[] = [];
  for (let bias = 2; bias < growth.length; bias++) {
    const inputs = requestedBytes[bias - 1] / requestedBytes[bias];
    const growsAsLayer =
      growth[bias - 2] === GROWTH.proportional && growth[bias - 1] === GROWTH.fixed && growth[bias] === GROWTH.fixed;
    if (growsAsLayer && startEvent[bias] >= 0 && Number.isInteger(inputs) && inputs >= LEAST_WIDTH)
      layers.push({ bias, inputs });
  }
  const widths = new Set(layers.map(({ inputs }) => inputs));
  const readings = ELEMENT_BYTES.map((elementBytes) => {
    const sums = layers.flatMap(({ bias, inputs }): UnseenSum[] => {
      const rows = requestedBytes[bias - 2] / (inputs * elementBytes);
      const columns = requestedBytes[bias] / elementBytes;
      const hasMatrix = Number.isInteger(rows) && growingSizes.has(rows * columns * elementBytes);
      return hasMatrix && !own.sums.isScratch[bias + 1] ? [{ rows, columns, event: startEvent[bias] }] : [];
    });
    // One layer's columns are the next one's inputs, if the size of an element is right.
    return { sums, votes: layers.filter(({ bias }) => widths.has(requestedBytes[bias] / elementBytes)).length };
  });
  const { sums } = readings.reduce((best, each) => (each.votes > best.votes ? each : best));
  return sums.filter(({ rows }) => rows < LEAST_ROWS);
}

/** The trace with a brief request after each sum's result, and the events at which those now stand. */
export function withBuffers(trace: DeviceTrace, sums: readonly UnseenSum[]): { trace: DeviceTrace; starts: number[] } {
  if (sums.length === 0) return { trace, starts: [] };
  const { events } = trace;
  const starts = sums.map(({ event }, at) => event + 1 + at * SCRATCH_ACTIONS.length);
  const sources = new Int32Array(events.action.length + sums.length * SCRATCH_ACTIONS.length);
  for (let [event, to, next] = [0, 0, 0]; event < events.action.length; event++) {
    const copies = sums[next]?.event === event ? 1 + SCRATCH_ACTIONS.length : 1;
    if (copies > 1) next++;
    sources.fill(event, to, (to += copies));
  }
  const longer = {
    action: Uint8Array.from(sources, (event) => events.action[event]),
    address: Float64Array.from(sources, (event) => events.address[event]),
    bytes: Float64Array.from(sources, (event) => events.bytes[event]),
    stream: Uint16Array.from(sources, (event) => events.stream[event]),
    stack: Int32Array.from(sources, (event) => events.stack[event]),
    pool: Int16Array.from(sources, (event) => events.pool[event]),
  };
  for (const start of starts) {
    longer.action.set(SCRATCH_ACTIONS, start);
    // An address inside the result is no other block's, and lies in a segment of the right pool.
    longer.address.fill(longer.address[start] + 1, start, start + SCRATCH_ACTIONS.length);
  }
  return { trace: { device: trace.device, events: longer, segments: trace.segments }, starts };
}
