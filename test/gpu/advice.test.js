import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { readSnapshot } from "../../src/formats/index.js";
import { adviseSnapshot, memoryOverTime, replaySnapshot, snapshotHistory } from "../../src/index.js";
import { runCli, temporaryFolder } from "../support/cli.js";
import { highest, MIB } from "../support/snapshots.js";

const PROGRAMS = fileURLToPath(new URL("out-of-memory.py", import.meta.url));

/** `environment` is pasted before the command, as a user would. */
async function runOnGpu(environment, program, ...limit) {
  const path = join(temporaryFolder(), "snapshot.pickle");
  const command = ["-c", `${environment} python3 "$@"`, "sh", PROGRAMS, program, path, ...limit.map(String)];
  const card = Number(execFileSync("sh", command, { encoding: "utf8" }));
  const snapshot = await readSnapshot(readFileSync(path));
  return { path, card, snapshot, history: snapshotHistory(snapshot) };
}

/** Halfway between what the best settings need and what the defaults do. */
function tightCapacity(snapshot) {
  const { options, smallestCapacityBytes } = adviseSnapshot(snapshot);
  const defaultBytes = options.find(({ config }) => config === "").smallestCapacityBytes;
  return 2 * MIB * Math.floor((smallestCapacityBytes + defaultBytes) / (4 * MIB));
}

test.each([
  ["encoder", "fraction"],
  ["generation", "device"],
  ["generation", "setting"],
  ["pixels", "fraction"],
  ["pixels", "device"],
])("the advice for %s, limited by a %s, gets past its OOM with the peak that it predicts", async (program, kind) => {
  const roomy = await runOnGpu("", program);
  const capacity = tightCapacity(roomy.snapshot);
  const limit = kind === "setting" ? [] : [kind, capacity];
  const own =
    kind === "setting" ? `PYTORCH_CUDA_ALLOC_CONF=per_process_memory_fraction:${(capacity + 0.5) / roomy.card}` : "";
  const failed = await runOnGpu(own, program, ...limit);
  expect(failed.history.ooms).toHaveLength(1);

  const [, line] = /To get past the OOM.*\n +(.*)/.exec(runCli(["advise", failed.path]).stdout);
  const advice = adviseSnapshot(failed.snapshot);
  const predicted = advice.options.find(({ config }) => config === advice.recommendedConfig).peakReservedBytes;
  const { history } = await runOnGpu(line, program, ...limit);

  const { block } = failed.history.ooms[0];
  expect(history.blocks.requestedBytes[block]).toBeGreaterThan(failed.history.ooms[0].bytes - 512);
  expect(history.blocks.bytes[block]).toBeGreaterThan(0);
  const measured = highest(memoryOverTime(history).reservedBytes.subarray(0, history.blocks.startEvent[block] + 1));
  console.log(program, kind, line, { capacity, predicted, measured, laterOoms: history.ooms.length });
  expect(Math.abs(measured / predicted - 1)).toBeLessThan(0.02);
});

test("the advice's line for garbage collection collects, and the threshold alone does not", async () => {
  const { snapshot, card, history } = await runOnGpu("", "encoder");
  const capacity = history.peaks.reserved.bytes;
  const option = adviseSnapshot(snapshot, { capacity, card }).options.find(({ config }) =>
    config.includes("threshold:0.6"),
  );
  const peakWith = async (config) =>
    (await runOnGpu(`PYTORCH_CUDA_ALLOC_CONF=${config}`, "encoder")).history.peaks.reserved.bytes;

  const measured = await peakWith(option.config);
  console.log(option.config, { capacity, predicted: option.peakReservedBytes, measured });
  expect(measured).toBeLessThan(0.9 * capacity);
  expect(Math.abs(measured / option.peakReservedBytes - 1)).toBeLessThan(0.02);
  const config = "garbage_collection_threshold:0.6";
  expect(await peakWith(config)).toBe(replaySnapshot(snapshot, { config, capacity }).report.peakReservedBytes);
});
