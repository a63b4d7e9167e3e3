import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CLI_PATH, runMeasuringMemory } from "../harness/command.js";
import { compare, skip } from "../harness/compare.js";
import { hasProgram, runProgram, scratchFolder } from "../harness/machine.js";
import { writeSnapshot } from "../workloads/snapshot.js";

const folder = scratchFolder();

const fileAt = (path) => fileURLToPath(new URL(path, import.meta.url));

/** The whole process is timed, start-up and report included. */
function replayOf(what, path, truth) {
  const work = `${what} of ${Math.round(statSync(path).size / 1e6)} MB, with ${truth.events.toLocaleString("en-US")} events`;
  const subject = {
    name: "memtwin replay",
    run: () => runMeasuringMemory([CLI_PATH, "replay", path, "--json"]),
    check({ stdout }) {
      const report = JSON.parse(stdout);
      return report.matchedPlacements === truth.allocations && report.peakReservedBytes === truth.peakReservedBytes;
    },
    note: ({ peakBytes }) => `peak ${Math.round(peakBytes / 1e6)} MB`,
  };
  return { path, truth, work, subject };
}

function generated(bytes) {
  const path = join(folder, `${bytes}.pickle`);
  return replayOf("A snapshot", path, writeSnapshot(path, { bytes }));
}

function repeated(frames, label) {
  const [path, source] = [join(folder, "repeated.pickle"), fileAt("../../test/fixtures/pytorch/gpt2-train")];
  const args = [fileAt("../workloads/repeat-trace.py"), `${source}.pickle.gz`, path, "100e6", frames];
  const [events, allocations] = runProgram("python3", args).split(" ").map(Number);
  const { peakReservedBytes } = JSON.parse(readFileSync(`${source}.json`, "utf8"));
  return replayOf(`GPT-2's trace repeated, ${label}: a snapshot`, path, { events, allocations, peakReservedBytes });
}

// Python times the call alone, without its start-up or the freeing of what it built.
const TIME_PICKLE_LOAD = `
import os, pickle, sys, time
with open(sys.argv[1], "rb") as file:
    start = time.perf_counter()
    snapshot = pickle.load(file)
    print(time.perf_counter() - start, len(snapshot["device_traces"][0]), flush=True)
os._exit(0)`;

async function compareWithPython({ path, truth, work, subject }) {
  const python = {
    name: "pickle.load",
    run: () => runProgram("python3", ["-c", TIME_PICKLE_LOAD, path]).split(" ").map(Number),
    check: ([, events]) => events === truth.events,
    seconds: ([seconds]) => seconds,
  };
  await compare({ work, subject, peers: [python] });
}

if (hasProgram("python3")) {
  await compareWithPython(generated(100e6));
  await compareWithPython(repeated("shared", "with shared frames"));
  await compareWithPython(repeated("copied", "with no frame shared"));
  await compareWithPython(repeated("none", "with no stacks"));
} else {
  skip("A snapshot of 100 MB", "there is no python3");
}

const large = generated(1e9);
await compare({ work: large.work, subject: large.subject, rounds: 3, warmUps: 0 });
