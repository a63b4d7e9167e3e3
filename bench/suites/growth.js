import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatPlan, simulate } from "memtwin";
import { CLI_PATH, runMeasuringMemory } from "../harness/command.js";
import { compare } from "../harness/compare.js";
import { scratchFolder } from "../harness/machine.js";
import { DEVICE_SHAPES, graphPlan, PLAN_SHAPES } from "../workloads/shapes.js";

const [FEW, MANY] = [5000, 50_000];
const folder = scratchFolder();
let plans = 0;

/** The whole process is timed, with every value computed. */
function planRun(name, ops, flags = ["--json"]) {
  const path = join(folder, `${plans++}.jsonl`);
  writeFileSync(path, formatPlan(ops));
  return {
    name,
    run: () => runMeasuringMemory([CLI_PATH, "run", ...flags, path]),
    check: ({ stdout }) => /"findings":\s*\[\s*\]|no findings/.test(stdout),
    note: ({ peakBytes }) => `peak ${Math.round(peakBytes / 1e6)} MB`,
  };
}

function programRun(name, program, steps) {
  const run = (device) => (program(device, steps), device);
  return { name, prepare: simulate, run, check: (device) => device.findings.length === 0 && Boolean(device.close()) };
}

const growth = (work, subject, peer) => compare({ work, subject, peers: [{ ...peer, isBaseline: true }], rounds: 5 });

for (const [work, shape] of Object.entries(PLAN_SHAPES)) {
  await growth(work, planRun(`${MANY} steps`, shape(MANY)), planRun(`${FEW} steps`, shape(FEW)));
}

for (const [work, program] of Object.entries(DEVICE_SHAPES)) {
  await growth(work, programRun(`${MANY} steps`, program, MANY), programRun(`${FEW} steps`, program, FEW));
}

const HOST_STEP = [
  { op: "read", from: "b1" },
  { op: "write", to: "b0", seed: 1 },
];
for (const [work, shape, flags] of [
  ["kernels over 8 buffers", { op: "kernel", buffers: 8 }],
  ["kernels over 2,001 buffers", { op: "kernel", buffers: 2001 }],
  ["calls over 8 buffers, with a read and a write after each launch", { op: "call", buffers: 8, between: HOST_STEP }],
  ["calls over 2,001 buffers, likewise", { op: "call", buffers: 2001, between: HOST_STEP }],
  ["kernels over 8 buffers, likewise, with no values printed", { op: "kernel", buffers: 8, between: HOST_STEP }, []],
]) {
  const runOf = (launches) => planRun(`${launches} launches`, graphPlan({ ...shape, nodes: 2000, launches }), flags);
  await growth(`A graph of 2,000 ${work}`, runOf(1000), runOf(1));
}
