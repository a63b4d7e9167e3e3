import fc from "fast-check";
import { expect, test } from "vitest";
import { OP_NAMES, specOf } from "../../src/core/plan/op-table.js";
import * as memtwin from "../../src/index.js";
import { runWild, wildPrograms } from "./wild-programs.js";

/** Phrases from each finding that depends on a fact that only a program, not a hand-written plan, supplies. */
const RULES = [
  ...["while a scope is", "is freed while a scope", "while a borrower is still", "the last write to it failed"],
  ...["transferred or detached", "in a capture that failed", "that no live buffer holds", "bytes past a multiple of"],
  ...["an upload has", "a download has", "is used as 2 × 2", "the output of a gemm", "is not in the upload cache"],
  ...["an upload from an array is not allowed", "starting cuBLAS is not allowed", "refused on purpose"],
];

/** Only a program that ran under the recorder has these facts. */
const RECORDED_ONLY = [
  "private",
  "lenient",
  "held",
  "mayRead",
  "mayWrite",
  "verdict",
  "because",
  "about",
  "noun",
  "assumed",
];

/** Findings are worded differently for a plan and a program, so compare only the names and numbers in messages. */
const comparable = (findings) =>
  findings
    .map(({ kind, line, relatedLines, message, places, sites }) => {
      const ops = places.map(({ line, opName, site }) => ({ line, opName, site }));
      const subjects = message.match(/"[^"]*#\d+"|bytes? [\d.]+|\d+ (?:byte|element)/g);
      return JSON.stringify({ line, kind, relatedLines, ops, sites, subjects });
    })
    .sort();

const PLAN_WORDS =
  /\bline \d|this line|\bops?\b|\bplan\b|"(?:op|align|bytes|width|kind|stream|external)"|a sync |a destroy/;

test("a saved plan gives the Device's own findings, leaks and statistics, whatever the program does", async () => {
  const [messages, facts] = [new Set(), new Set(RECORDED_ONLY)];
  const property = fc.asyncProperty(wildPrograms, async (program) => {
    const { device } = await runWild(memtwin, program);
    const plan = device.toPlan();
    const report = memtwin.runPlan(plan, { leaks: true });
    expect(comparable(report.findings)).toEqual(comparable([...device.findings, ...device.leaks()]));
    expect(report.statistics).toEqual(device.statistics);
    const texts = [...device.findings, ...device.warnings, ...device.leaks()].map((each) =>
      memtwin.formatFinding(each),
    );
    expect(texts.filter((text) => PLAN_WORDS.test(text))).toEqual([]);
    for (const { message } of device.findings) messages.add(message);
    for (const { op } of memtwin.parsePlan(plan).steps) for (const key in op) facts.add(key);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
  expect(RULES.filter((words) => ![...messages].some((message) => message.includes(words)))).toEqual([]);
  expect(OP_NAMES.flatMap((op) => Object.keys(specOf(op).facts ?? {})).filter((key) => !facts.has(key))).toEqual([]);
});
