import { build } from "vite";
import { beforeAll, describe, expect, it } from "vitest";
import { runPlan } from "../../dist/index.js";
import { CASES } from "../support/cases.js";
import { openPage } from "./support/page.js";

let library;
beforeAll(async () => {
  const lib = { entry: "dist/index.js", name: "memtwin", formats: ["iife"] };
  const [{ output }] = await build({ configFile: false, logLevel: "warn", build: { write: false, lib } });
  library = output[0].code;
});

describe("a plan's report is the same in Chromium as in Node", () => {
  it.each([...new Set(CASES.map(({ name }) => name.split("/")[0]))])("for the %s cases", async (group) => {
    const page = await openPage("about:blank");
    await page.addScriptTag({ content: library });
    for (const { name, text } of CASES.filter((each) => each.name.startsWith(`${group}/`))) {
      // The page gets its report from planTimeline.
      const there = await page.evaluate(
        (plan) => JSON.stringify(globalThis.memtwin.planTimeline(plan, { leaks: true }).report),
        text(),
      );
      expect(JSON.parse(there), name).toEqual(runPlan(text(), { leaks: true }));
    }
  });
});
