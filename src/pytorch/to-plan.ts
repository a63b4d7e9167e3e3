import { formatLine } from "../core/plan/format.js";
import { type Op, PLAN_VERSION } from "../core/plan/op-table.js";
import { siteNamer } from "./call-sites.js";
import type { Baseline } from "./replay/baseline.js";
import { TRACE_ACTION } from "./snapshot.js";

const CHECKED_BYTES = 16;
const LINES_IN_PIECE = 4096;

/**
 * Each tensor is a stream-ordered allocation on its own stream, filled with a byte of its own and read back at its far
 * end before it is freed. So a GPU that hands the same memory to two of them gives a divergence.
 */
function* opsOf({ snapshot, recording: { events, requests } }: Baseline): Generator<Op> {
  const siteOf = siteNamer(snapshot);
  const streamOf = (id: number): string | undefined =>
    requests.stream[id] === 0 ? undefined : `s${requests.stream[id]}`;
  for (const stream of new Set(requests.stream)) if (stream !== 0) yield { op: "stream", id: `s${stream}` };

  function* allocate(id: number): Generator<Op> {
    const [name, bytes, stream] = [`t${id}`, requests.requestedBytes[id], streamOf(id)];
    yield { op: "alloc", id: name, bytes, kind: "async", stream, site: siteOf(requests.stack[id]) };
    yield { op: "fill", to: name, value: 1 + (id % 255), stream };
  }
  function* free(id: number): Generator<Op> {
    const [name, stream] = [`t${id}`, streamOf(id)];
    yield { op: "read", from: name, offset: Math.max(0, requests.requestedBytes[id] - CHECKED_BYTES), stream };
    yield { op: "free", id: name, stream };
  }

  for (const id of requests.first) yield* allocate(id);
  for (let event = 0; event < events.action.length; event++) {
    const [action, id] = [events.action[event], requests.ofEvent[event]];
    if (action === TRACE_ACTION.alloc) {
      if (requests.displaced.has(event)) yield* free(requests.displaced.get(event)!);
      yield* allocate(id);
    } else if (action === TRACE_ACTION.free_requested || action === TRACE_ACTION.free_completed) {
      if (requests.endEvent[id] === event) yield* free(id);
    }
  }
  for (let id = 0; id < requests.address.length; id++) {
    const failed = events.action[requests.startEvent[id]] === TRACE_ACTION.oom;
    if (!failed && requests.endEvent[id] === events.action.length) yield* free(id);
  }
}

/** A trace as the text of a plan, in pieces. Its capacity is twice the run's peak, so that any run fits. */
export function* planPieces(baseline: Baseline): Generator<string> {
  let lines = [formatLine({ memtwin: PLAN_VERSION, capacity: 2 * baseline.recording.peakReservedBytes || undefined })];
  for (const op of opsOf(baseline)) {
    if (lines.push(formatLine(op)) < LINES_IN_PIECE) continue;
    yield lines.join("");
    lines = [];
  }
  yield lines.join("");
}
