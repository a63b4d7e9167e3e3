// Runs test/programs/raw-calls on a GPU, and compares it with its stored transcripts and with the stand-ins.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { nvcc, toolkitOf } from "../no-gpu/support/tools.js";
import { runChecked, runCommand } from "../support/programs.js";
import { buildRawCalls, DRIVER_FILES, RUNTIME_FILES, transcriptOf } from "../support/raw-calls.js";

const FILES = [...DRIVER_FILES, ...RUNTIME_FILES];
const folder = mkdtempSync(join(tmpdir(), "memtwin-"));
const program = join(folder, "raw-calls");
const env = { LD_LIBRARY_PATH: [join(toolkitOf(nvcc()), "lib"), process.env.LD_LIBRARY_PATH ?? []].flat().join(":") };

beforeAll(() => buildRawCalls(nvcc(), FILES, program));
afterAll(() => rmSync(folder, { recursive: true }));

// These tests run one at a time, since some read the card's free memory.
test.for(FILES)("the transcript of %s is what this GPU gives", async (file) => {
  expect((await runCommand([program, file], { env })).stdout).toBe(transcriptOf(file));
});

async function findingsOf(file, ...flags) {
  const reportPath = join(folder, `${file}${flags}.json`);
  const { report, timedOut } = await runChecked([program, file], { reportPath, flags, env });
  expect([timedOut, report?.errors ?? []]).toEqual([false, []]);
  // The real driver refuses a CUDA call from a host function before the recorder sees it.
  const findings = (report?.findings ?? []).filter(({ kind }) => kind !== "call-in-callback");
  return findings.map(({ kind, sites }) => `${kind} ${sites}`).sort();
}

test.concurrent.for(DRIVER_FILES)("%s has the same findings with no GPU", async (file, { expect }) => {
  expect(await findingsOf(file, "--no-gpu")).toEqual(await findingsOf(file));
});
