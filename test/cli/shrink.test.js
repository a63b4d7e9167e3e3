import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { formatPlan, runPlan } from "../../src/index.js";
import { runCli, temporaryFolder } from "../support/cli.js";

const noise = (from) =>
  Array.from({ length: 1000 }, (_, at) => `n${from + at}`).flatMap((id) => [
    { op: "alloc", id, bytes: 64 },
    { op: "fill", to: id, value: 1 },
    { op: "free", id },
  ]);

const RACE = [
  { op: "alloc", id: "staging", bytes: 4096, kind: "pinned" },
  { op: "stream", id: "side" },
  { op: "fill", to: "staging", value: 7, stream: "side", site: "loader.ts:38" },
  { op: "read", from: "staging", site: "loader.ts:41" },
];
const LONG = formatPlan([...RACE.flatMap((op, at) => [...noise(1000 * at), op]), { op: "free", id: "n0" }]);

const shrunk = (args, input = LONG) => JSON.parse(runCli(["shrink", "-", "--json", ...args], { input }).stdout);

test("prints the few lines that the first finding needs, as they were", () => {
  const { status, stdout, stderr } = runCli(["shrink", "-"], { input: gzipSync(LONG) });
  expect(status).toBe(0);
  expect(stdout).toBe(formatPlan(RACE));
  expect(stderr).toMatch(/race: .*\n +line 5 +read staging +loader.ts:41[^]*Cut from 12,005 ops to 4\./);
});

test("--out takes the short plan, and never replaces the long one", () => {
  const cwd = temporaryFolder();
  writeFileSync(join(cwd, "long.jsonl"), LONG);
  expect(runCli(["shrink", "long.jsonl", "--out", "plän.jsonl"], { cwd }).stdout).toContain("plän.jsonl:5");
  expect(readFileSync(join(cwd, "plän.jsonl"), "utf8")).toBe(formatPlan(RACE));
  expect(runCli(["shrink", "long.jsonl", "--out", "./long.jsonl"], { cwd }).status).toBe(2);
  expect(readFileSync(join(cwd, "long.jsonl"), "utf8")).toBe(LONG);
});

test("--kind and --line choose another finding", () => {
  expect(shrunk(["--kind", "double-free"])).toMatchObject({ line: 4, ops: 3, originalLines: [2, 4, 12_006] });
  expect(shrunk(["--line", "12006"]).kind).toBe("double-free");
  expect(shrunk(["--kind", "leak"]).plan).toBe(formatPlan(RACE.slice(0, 1)));
});

test("--capacity goes into the header, and blocks that only take up room are merged", () => {
  const many = formatPlan(Array.from({ length: 2000 }, (_, at) => ({ op: "alloc", id: `a${at}`, bytes: 1024 })));
  const { plan, originalLines } = shrunk(["--capacity", "1MiB"], many);
  expect(originalLines).toEqual([null, 1026]);
  expect(runPlan(plan).findings).toMatchObject([{ kind: "out-of-memory", line: 3 }]);
});

test("out of time, it gives a plan that still fails, and says so", () => {
  const { timedOut, plan } = shrunk(["--time", "1ms"]);
  expect(timedOut).toBe(true);
  expect(runPlan(plan).findings[0].kind).toBe("race");
});

test.each([
  [[], formatPlan(RACE.slice(0, 3)), "the plan has no finding"],
  [["--kind", "misaligned"], formatPlan(RACE), "Its first finding is race, on line 5"],
  [[], formatPlan(RACE.slice(1)), "(standard input):3: "],
  [["--model"], formatPlan(RACE.slice(1)), "never bound"],
  [["--gpu", "--kind", "race"], "", "cannot be used with"],
])("refuses %j with %#", (args, input, message) => {
  const refusal = { status: 2, stdout: "", stderr: expect.stringContaining(message) };
  expect(runCli(["shrink", "-", ...args], { input })).toMatchObject(refusal);
});
