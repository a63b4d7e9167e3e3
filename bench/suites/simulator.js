import { join } from "node:path";
import { compare } from "../harness/compare.js";
import { runMeasuringMemory, CLI_PATH } from "../harness/command.js";
import { scratchFolder } from "../harness/machine.js";
import { writePoolPlan } from "../workloads/pool-plan.js";

const OPS = 1_000_000;
const folder = scratchFolder();

/** Whole processes are timed, start-up included. */
function planRun(name, shape) {
  const path = join(folder, `${name.replace(/\W+/g, "-")}.jsonl`);
  writePoolPlan(path, shape);
  return {
    name,
    path,
    run: () => runMeasuringMemory([CLI_PATH, "run", path]),
    check: ({ stdout }) => stdout.includes(`no findings in ${shape.ops.toLocaleString("en-US")} ops`),
    note: ({ peakBytes }) => `peak ${Math.round(peakBytes / 1e6)} MB`,
  };
}

// It keeps no object, which is the fastest way to do it.
const PARSE_EACH_LINE = `
  let lines = 0;
  for (const line of require("fs").readFileSync(process.argv[1], "utf8").split("\\n")) if (line && JSON.parse(line)) lines++;
  console.log(lines);`;

const base = planRun("memtwin run", { ops: OPS });
const parsing = {
  name: "read and JSON.parse",
  run: () => runMeasuringMemory(["-e", PARSE_EACH_LINE, base.path]),
  check: ({ stdout }) => Number(stdout) === OPS + 1,
  isBaseline: true,
};
await compare({ work: "1,000,000 reserves, fills, copies and frees on 4 streams", subject: base, peers: [parsing] });

for (const [name, shape] of [
  ["10 times the ops", { ops: 10 * OPS }],
  ["1,000 times the bytes", { ops: OPS, byteScale: 1000 }],
  ["64 streams", { ops: OPS, streams: 64 }],
]) {
  const peers = [{ ...base, isBaseline: true }];
  await compare({ work: `The same with ${name}`, subject: planRun(name, shape), peers, rounds: 5, warmUps: 0 });
}
