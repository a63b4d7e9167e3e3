import { join } from "node:path";
import { CLI_PATH } from "../harness/command.js";
import { compare } from "../harness/compare.js";
import { runProgram, scratchFolder } from "../harness/machine.js";
import { writePoolPlan } from "../workloads/pool-plan.js";

const path = join(scratchFolder(), "ten-lines.jsonl");
writePoolPlan(path, { ops: 9 });

await compare({
  work: "A ten-line plan, from start to exit",
  rounds: 41,
  subject: {
    name: "memtwin run",
    run: () => runProgram(process.execPath, [CLI_PATH, "run", path]),
    check: (stdout) => stdout.includes("no findings in 9 ops"),
  },
  peers: [
    {
      name: "node -e 0",
      run: () => runProgram(process.execPath, ["-e", "0"]),
      check: (stdout) => stdout === "",
      isBaseline: true,
    },
  ],
});
