import { formatLine } from "../core/plan/format.js";
import { type Op, PLAN_VERSION } from "../core/plan/op-table.js";
import { siteNamer } from "./call-sites.js";
import { requestsInOrder } from "./recording/request-order.js";
import type { Baseline } from "./replay/baseline.js";

const CHECKED_BYTES = 16;

/**
 * Turns each tensor into a stream-ordered allocation on the tensor's stream. It is filled with a value derived from its
 * id, and its last bytes are read back before the free. So if a GPU gives two live tensors the same memory, what it
 * reads differs from what the simulator expects.
 */
function* opsOf({ snapshot, recording }: Baseline): Generator<Op> {
  const { requests } = recording;
  const siteOf = siteNamer(snapshot);
  for (const stream of new Set(requests.stream)) if (stream !== 0) yield { op: "stream", id: `s${stream}` };
  for (const [step, id] of requestsInOrder(recording)) {
    const [name, bytes] = [`t${id}`, requests.requestedBytes[id]];
    const stream = requests.stream[id] === 0 ? undefined : `s${requests.stream[id]}`;
    if (step === "allocate") {
      yield { op: "alloc", id: name, bytes, kind: "async", stream, site: siteOf(requests.stack[id]) };
      yield { op: "fill", to: name, value: 1 + (id % 255), stream };
    } else if (step === "free") {
      yield { op: "read", from: name, offset: Math.max(0, bytes - CHECKED_BYTES), stream };
      yield { op: "free", id: name, stream };
    }
  }
}

/** A trace as the text of a plan, line by line. Its capacity is twice the run's peak, so that any run fits. */
export function* planPieces(baseline: Baseline): Generator<string> {
  yield formatLine({ memtwin: PLAN_VERSION, capacity: 2 * baseline.recording.peakReservedBytes || undefined });
  for (const op of opsOf(baseline)) yield formatLine(op);
}
