import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { checkWithoutGpu, sitesOf } from "../support/no-gpu.js";
import { nvcc } from "./support/tools.js";

const SOURCE = "test/no-gpu/machine/program.cu";

describe.skipIf(!nvcc())("the machine of the stand-ins", () => {
  let folder;
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), "memtwin-"));
    execFileSync(nvcc(), ["-g", "-cudart", "shared", SOURCE, "-o", join(folder, "program")]);
  });
  afterAll(() => rmSync(folder, { recursive: true }));
  const check = (name) => checkWithoutGpu([join(folder, "program"), name], { flags: ["--devices", "2"] });

  test.each([
    ["fill-the-card", "aba, refused 1, small 1\n", ["failed-call"]],
    ["allocate-again", "same 1, holds 0, keeps 1\n", []],
    ["peer", "", []],
    ["no-peer", "", ["wrong-context"]],
    ["array", "", ["race"]],
    ["freed-in-table", "", ["possible-use-after-free"]],
    ["destroy-twice", "1\n", ["invalid-call"]],
    ["destroy-after-reset", "1\n", []],
  ])("%s", (name, printed, kinds) => {
    const { stdout, report } = check(name);
    expect([stdout, report.errors]).toEqual([printed, []]);
    expect([...report.findings, ...report.warnings].map(({ kind }) => kind)).toEqual(kinds);
  });

  test.each([
    ["read-device-memory", "not-host-accessible", /crashes on the device's/],
    ["read-freed-pages", "use-after-free", /crashes on the freed/],
    ["read-freed-bytes", "use-after-free", /crashes on the freed/],
  ])("%s crashes as on a GPU, and is a finding at its line", (name, kind, line) => {
    const { status, report } = check(name);
    expect({ status, ...report }).toMatchObject({ status: 1, findings: [{ kind }], program: { signal: "SIGSEGV" } });
    expect(basename(report.findings[0].sites[0])).toBe(sitesOf(SOURCE, line)[0]);
  });
});
