// Stands in for the translator, so that the command is tested apart from it. Each entry's text is an op of a plan.
import { writeSync } from "node:fs";
import { basename } from "node:path";
import { runPlan } from "../../../dist/core/simulator/index.js";
import { LogReader } from "../../../dist/recorder/log/reader.js";

const BUSY_MS = 30_000;

/** Blocks the thread, as checking a long log would. */
function keepBusy(onProgress) {
  writeSync(1, "busy\n");
  const start = performance.now();
  while (performance.now() - start < BUSY_MS) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    onProgress(0.5);
  }
}

export function checkLog(stem, { leaks, onHeader, onOp, onProgress }) {
  const log = new LogReader(`${stem}.calls`);
  const [first, ...entries] = log;
  log.close();
  const ops = entries.filter(({ action }) => action === "op").map(({ text }) => JSON.parse(text));
  onHeader({});
  for (const op of ops) onOp(op);
  if (entries.at(-1)?.action === "busy") keepBusy(onProgress);
  return {
    ...runPlan(ops, { leaks }),
    processId: parseInt(basename(stem)),
    command: first.text.split("\0").slice(0, -1),
    calls: ops.length,
    cutShortBy: log.cutShortBy,
  };
}
