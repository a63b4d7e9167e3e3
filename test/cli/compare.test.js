import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BATCHES_FOLDER, recordingOf } from "../compare/programs.js";
import { runCli, temporaryFolder } from "../support/cli.js";
import { CONTROL, expectRefusal } from "./conventions/checks.js";
import { HOSTILE } from "./conventions/samples.js";

const [TWO, FOUR] = [2, 4].map((batch) => `${BATCHES_FOLDER}/mlp.batch${batch}.pickle.gz`);
const truth = JSON.parse(readFileSync(`${BATCHES_FOLDER}/mlp.batch24.json`, "utf8"));

test("it predicts a batch, and finds the largest", () => {
  const args = ["compare", TWO, FOUR, "--batches", "2, 4", "--to", "24", "--capacity", "4GiB"];
  const { predicted, largestBatch } = JSON.parse(runCli([...args, "--json"]).stdout);
  expect(predicted).toMatchObject({
    peakRequestedBytes: truth.peakRequestedBytes,
    peakReservedBytes: truth.peakReservedBytes,
  });
  const { status, stdout } = runCli(args);
  expect([status, stdout]).toEqual([
    0,
    expect.stringContaining(`The largest batch that fits in 4 GiB is ${largestBatch}\n`),
  ]);
  expect(stdout).toMatch(/Predicted peaks at batch 24[^]*reserved +938 MiB[^]*CUDA context/);
});

test("two like runs say so, and one may come from standard input", () => {
  expect(runCli(["compare", "-", TWO], { input: readFileSync(TWO) }).stdout).toContain("No difference");
});

test("a site that moved shows both its names, as text", () => {
  const cwd = temporaryFolder();
  for (const line of [1, 2]) {
    const recording = recordingOf(({ take }) => take(line * 2 ** 21, `m.py:${line} ${HOSTILE.replace("\r", "")}`));
    writeFileSync(join(cwd, `${line}.json`), JSON.stringify(recording));
  }
  const { stdout } = runCli(["compare", "1.json", "2.json"], { cwd });
  expect(stdout).toMatch(/\+2 MiB +2 MiB +4 MiB +1 → 1 {2}m\.py:2 \\u001b.* \(was m\.py:1 \\u001b/);
  expect(stdout).not.toMatch(CONTROL);
});

test.each([
  [["missing", TWO], /missing: .*no such file/],
  [[TWO, "package.json"], /package\.json: /],
  [["-", "-"], /Only one of the two/],
  [[TWO, FOUR, "--to", "24"], /--to goes with --batches/],
  [[TWO, FOUR, "--batches", "2"], /--batches takes the batch of each run/],
  [[TWO, FOUR, "--batches", "4,2"], /^memtwin: The batches seem to be in the wrong order/],
])("%j is refused", (args, cause) => expectRefusal(runCli(["compare", ...args]), cause));
