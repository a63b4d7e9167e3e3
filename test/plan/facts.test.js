import { readFileSync } from "node:fs";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { OP_NAMES, specOf } from "../../src/core/plan/op-table.js";
import { parsePlan, runPlan } from "../../src/index.js";
import { alloc, read, write } from "../support/plans.js";

const TEXT = readFileSync("test/fixtures/plans/version-1-facts.jsonl", "utf8");
const OPS = parsePlan(TEXT).steps.map(({ op }) => op);
const FACTS = OP_NAMES.flatMap((name) => Object.keys(specOf(name).facts ?? {}).map((key) => [name, key]));

test("the stored plan has every fact and fits the schema, and the manual lists them", () => {
  const fitsSchema = new Ajv({ strict: true }).compile(JSON.parse(readFileSync("dist/plan.schema.json", "utf8")));
  const rows = readFileSync("docs/plans.md", "utf8").split("## Facts")[1].split("\n## ")[0].split("\n");
  const isListed = (name, key) =>
    rows.some((row) => row.split("|")[1]?.includes(`\`${key}\``) && row.split("|")[2].includes(`\`${name}\``));
  expect(FACTS.filter(([name, key]) => !OPS.some((op) => op.op === name && key in op))).toEqual([]);
  expect(FACTS.filter(([name, key]) => !isListed(name, key))).toEqual([]);
  expect(OPS.filter((op) => !fitsSchema(op))).toEqual([]);
});

test("each fact gives its finding", () => {
  const { findings, results } = runPlan(TEXT, { leaks: true });
  expect(findings.map(({ line, kind }) => `${line} ${kind}`)).toEqual([
    ...["2 out-of-memory", "3 out-of-memory", "4 use-after-free", "5 leak", "7 misaligned", "9 out-of-memory"],
    ...["11 uninitialized-read", "12 size-mismatch", "14 race", "15 race", "18 race", "20 misaligned"],
    ...["21 size-mismatch", "22 overlapping-copy", "24 uninitialized-read", "27 use-after-free"],
    ...["30 illegal-in-capture", "33 use-after-free", "42 invalid-call", "55 uninitialized-read"],
    ...["56 leak", "57 leak", "65 race"],
  ]);
  // An op that a scope refused never ran, so later reads still have known values.
  expect(results.find(({ line }) => line === 17).hex).toHaveLength(32);
});

test("the words of a fact are shown as text", () => {
  const ops = [alloc("a", 1, "device", { refused: "\u001b[2J" }), alloc("b", 1, "device", { dangling: "\u001b[2J" })];
  ops.push({ op: "capture" }, { op: "call", uncapturable: "\u001b[2J", instead: "\u001b[2J" });
  expect(JSON.stringify(runPlan(ops).findings).match(/(?<=\\)\\u001b/g)).toHaveLength(4);
});

test.for([
  [/takes no "scope"/, [alloc("d", 1), read("d", { scope: "s" })]],
  [/scope "s" exists already/, [write("p", "00", { scope: "s" }), read("p", { scope: "s" })]],
  [/no scope named "s"/, [{ op: "destroy", scope: "s" }]],
  [/opens no "scope"/, [write("p", "00", { scope: "s", failed: true })]],
  [/"inUse" goes with "scope"/, [{ op: "destroy", event: "e", inUse: true }]],
  [
    /Only an "event" can be "held"/,
    [
      { op: "stream", id: "s" },
      { op: "destroy", stream: "s", held: true },
    ],
  ],
  [/"address" goes with "foreign"/, [alloc("a", 1, "device", { address: "10" })]],
  [/"aligns" needs/, [{ op: "call", reads: ["p"], aligns: [4, 4] }]],
  [/"aligns" needs/, [{ op: "call", reads: ["p"], aligns: [0] }]],
  [/"gemm" is/, [{ op: "call", reads: ["p"], writes: ["p"], gemm: [1, 1, 1] }]],
  [/"elementBytes" goes/, [{ op: "call", reads: ["p"], elementBytes: [2, 2, 2] }]],
  [/"elementBytes" goes/, [{ op: "call", reads: ["p", "p"], writes: ["p"], gemm: [1, 1, 1], elementBytes: [2, 2] }]],
  [/"elementBytes" goes/, [{ op: "call", reads: ["p", "p"], writes: ["p"], gemm: [1, 1, 1], elementBytes: [2, 0, 2] }]],
])("facts that make no sense are bad input: %s", ([message, ops]) => {
  expect(() => runPlan([alloc("p", 1, "pinned"), ...ops])).toThrow(message);
});

test.each([
  [false, ["uninitialized-read"]],
  [true, []],
])("a copy of undefined bytes with unknown: %s", (unknown, kinds) => {
  const { findings } = runPlan([
    { op: "alloc", id: "from", bytes: 8 },
    { op: "alloc", id: "to", bytes: 8 },
    { op: "copy", from: "from", to: "to", unknown },
    { op: "call", reads: ["to"] },
  ]);
  expect(findings.map(({ kind }) => kind)).toEqual(kinds);
});
