import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/cli.js";
import { CLEAN, programPath, runSanitized } from "./run-program.js";
import { SANITIZER_FLAGS } from "./setup.js";

test("the sanitizers are in the addon, and they notice planted bugs", () => {
  const addon = readFileSync(process.env.MEMTWIN_ADDON);
  expect(["__asan_report_store", "__ubsan_handle_"].filter((symbol) => !addon.includes(symbol))).toEqual([]);

  const library = join(temporaryFolder(), "planted.so");
  const flags = [...SANITIZER_FLAGS, "-shared", "-fPIC", "-Wl,-z,nodelete"];
  execFileSync(process.env.CXX || "c++", [...flags, programPath("planted-bugs.cc"), "-o", library]);
  // The library is not an addon, so Node refuses it, but only after its code has run.
  const load = (bug) =>
    runSanitized(["-e", "try { process.dlopen({ exports: {} }, process.argv[1]) } catch {}", library], {
      PLANTED_BUG: bug,
    });
  expect(load("none")).toMatchObject(CLEAN);
  expect(load("leak").stderr).toContain("detected memory leaks");
  expect(load("double free").stderr).toContain("double-free");
  expect(load("overrun").stderr).toContain("heap-buffer-overflow");
  expect(load("overflow").stderr).toContain("signed integer overflow");
});

test.each(["CUDA_ERROR_UNKNOWN", "CUDA_ERROR_OUT_OF_MEMORY", "CUDA_ERROR_ILLEGAL_ADDRESS"])(
  "each driver call in turn fails with %s, and nothing is left",
  (code) => {
    const run = runSanitized([programPath("fail-each-call.js"), code]);
    expect(run).toMatchObject(CLEAN);
    const { failed, reported, unused } = JSON.parse(run.stdout);
    expect(unused).toEqual([]);
    expect(reported).toBeGreaterThan(150);
    // The failures that are not reported happen while resources are being released.
    expect(failed).toBeGreaterThan(reported + 50);
  },
);
