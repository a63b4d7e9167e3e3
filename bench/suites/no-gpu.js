import { CLI_PATH, runMeasuringMemory } from "../harness/command.js";
import { compare, skip, summarise } from "../harness/compare.js";
import { hasProgram, scratchFolder } from "../harness/machine.js";
import { buildSmallCalls } from "../workloads/small-calls.js";

const CALLS = 1_000_000;
const MIXES = {
  fills: "fills of 256 bytes",
  copies: "copies of 256 bytes on the device",
  kernels: "launches of a kernel with 3 buffers",
  events: "records and waits between two streams, and fills",
  syncs: "fills, and a wait for each",
  allocations: "allocations and frees",
  "async-allocations": "allocations and frees on a stream",
  uploads: "uploads from pinned memory, and a wait for each",
  graphs: "launches of a graph with 3 nodes",
  mixed: "calls of all those sorts",
};

/** The whole command is timed. The program also times its own calls. */
function checked(name, program, ...args) {
  const microsOfCall = [];
  return {
    name,
    // It throws on a finding or a warning.
    run: () => runMeasuringMemory([CLI_PATH, "check", "--no-gpu", "--strict", "--", program, ...args, `${CALLS}`]),
    check({ stdout }) {
      const { calls, seconds } = JSON.parse(stdout);
      microsOfCall.push((seconds / calls) * 1e6);
      return calls >= CALLS;
    },
    note: ({ peakBytes }) =>
      `${summarise(microsOfCall).median.toFixed(2)} µs a call, checked in ${Math.round(peakBytes / 1e6)} MB`,
  };
}

if (process.platform !== "linux" || process.arch !== "x64" || !hasProgram("cc")) {
  skip("memtwin check --no-gpu", "it needs Linux on x86-64, and a C compiler");
} else {
  const program = buildSmallCalls(scratchFolder());
  for (const [mix, words] of Object.entries(MIXES)) {
    await compare({
      work: `1,000,000 ${words}, run and checked with no GPU`,
      subject: checked("the driver, from main", program, mix, "driver", "0"),
      peers: [checked("the runtime, 20 frames deep", program, mix, "runtime", "20")],
      rounds: 3,
      warmUps: 0,
    });
  }
}
