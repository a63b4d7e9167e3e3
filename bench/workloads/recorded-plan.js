import { appendFileSync, writeFileSync } from "node:fs";
import { formatPlan } from "memtwin";

const SEGMENTS = 32;
const LIVE_TENSORS = 32_768;
const TENSOR_BYTES = 4096;
const SOURCE_LINES = 20_011;
const OPS_IN_WRITE = 65_536;

/** One stream writes a new tensor, and the next reads it. One turn in four does not wait, and one in ten has a warning. */
function opsOfTurn(turn, streams) {
  const [id, slot] = [`tensor ${turn}`, turn % LIVE_TENSORS];
  const [writer, reader] = [turn, turn + 1].map((each) => `stream ${each % streams}`);
  const site = `model.py:${1 + (turn % SOURCE_LINES)}`;
  const [of, offset] = [`buffer ${slot % SEGMENTS}`, Math.floor(slot / SEGMENTS) * TENSOR_BYTES];
  const isRacing = turn % 4 === 3;
  const warning = { verdict: "unmodelled-call", because: "cuTexObjectCreate is not modelled", instead: "Check it." };
  const ops = [
    turn >= LIVE_TENSORS && { op: "free", id: `tensor ${turn - LIVE_TENSORS}` },
    { op: "block", id, of, offset, bytes: TENSOR_BYTES, lenient: true },
    { op: "call", name: "vectorized_elementwise_kernel<FillFunctor>", writes: [id], stream: writer },
    { op: "record", event: "written", stream: writer },
    !isRacing && { op: "wait", event: "written", stream: reader },
    { op: "call", name: "reduce_kernel<MeanOps>", reads: [id], stream: reader, thread: "autograd" },
    turn % 10 === 9 && { op: "call", name: "cuTexObjectCreate", ...warning },
    isRacing && { op: "sync" },
  ];
  return { ops: ops.filter(Boolean).map((op) => ({ ...op, site })), isRacing };
}

/**
 * Writes a plan in the style of `memtwin check --out` on PyTorch: blocks in segments, named kernels, and a site on
 * every op. It has exactly `ops` ops, and gives the lines of its races and of its warnings.
 */
export function writeRecordedPlan(path, { ops, streams = 256 }) {
  const bytes = (LIVE_TENSORS / SEGMENTS) * TENSOR_BYTES;
  let batch = [
    ...Array.from({ length: streams }, (_, index) => ({ op: "stream", id: `stream ${index}` })),
    ...Array.from({ length: SEGMENTS }, (_, index) => ({ op: "alloc", id: `buffer ${index}`, bytes, unknown: true })),
  ];
  const lines = { races: [], warnings: [] };
  writeFileSync(path, formatPlan([]));
  for (let turn = 0, written = 0; written < ops; turn++) {
    const next = opsOfTurn(turn, streams);
    for (const op of next.ops.slice(0, ops - written - batch.length)) {
      const line = 1 + written + batch.push(op);
      if (op.verdict) lines.warnings.push(line);
      if (op.reads && next.isRacing) lines.races.push(line);
    }
    if (batch.length < Math.min(OPS_IN_WRITE, ops - written)) continue;
    appendFileSync(path, batch.map((op) => `${JSON.stringify(op)}\n`).join(""));
    written += batch.length;
    batch = [];
  }
  return lines;
}
