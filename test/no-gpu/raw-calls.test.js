// The stand-in for the driver gives a GPU's error codes and bytes. runtime.test.js has the runtime's part.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { checkWithoutGpu } from "../support/no-gpu.js";
import { buildRawCalls, DRIVER_FILES, transcriptOf } from "../support/raw-calls.js";
import { nvcc } from "./support/tools.js";

describe.skipIf(!nvcc())("raw calls", () => {
  let folder;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "memtwin-"));
    await buildRawCalls(nvcc(), DRIVER_FILES, join(folder, "raw-calls"), "test/no-gpu/clients/odd-arguments.cc");
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  test.each(DRIVER_FILES)("%s prints what it printed on a GPU", (file) => {
    const { stdout, report } = checkWithoutGpu([join(folder, "raw-calls"), file]);
    expect(stdout).toBe(transcriptOf(file));
    expect(report?.errors ?? []).toEqual([]);
  });

  test.each([
    ["names_of_nothing", ["1", "1", "invalid device ordinal"]],
    ["time_between_contexts", ["400", "0"]],
    ["synchronous_copies_of_managed_memory", ["0", "0", "1", "0", "0", "0"]],
    ["names_without_a_version", ["0", "0"]],
    ["device_of_null", ["0", "-2"]],
  ])("%s gets the answers that bindings expect", (section, answers) => {
    const [, ...lines] = checkWithoutGpu([join(folder, "raw-calls"), "odd-arguments", section])
      .stdout.trim()
      .split("\n");
    expect(lines.map((line) => line.split(" -> ").at(-1))).toEqual(answers);
  });
});
