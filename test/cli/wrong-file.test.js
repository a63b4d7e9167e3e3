import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { runCli } from "../support/cli.js";

const SNAPSHOT = "test/fixtures/pytorch/oom.pickle.gz";
const PROFILE = "test/fixtures/pytorch-profiler/mlp.trace.json.gz";
const RECORDING = "test/fixtures/recordings/h200.recording";

it.each([
  [["run", SNAPSHOT], /a PyTorch memory snapshot, not a plan.*memtwin replay FILE --to-plan/],
  [["shrink", PROFILE], /a PyTorch profiler trace, not a plan.*--to-plan/],
  [["diff", SNAPSHOT, "--against", RECORDING], /a PyTorch memory snapshot, not a plan.*--to-plan/],
  [["diff", "plan.jsonl", "--against", SNAPSHOT], /a PyTorch memory snapshot, not a recording/],
  [["run", "test/fixtures/weights/quantised.gguf"], /a checkpoint.*memtwin layout/],
  [["layout", PROFILE], /a PyTorch profiler trace, not a checkpoint.*memtwin replay/],
  [["run", "-"], /a PyTorch memory snapshot, not a plan/, readFileSync("test/fixtures/pickles/same.json")],
])("memtwin %j says what the file is, and what to do", (args, message, input) => {
  expect(runCli(args, { input })).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
});
