import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { formatPlan, groupFindings, runPlan } from "../../src/index.js";
import { EXAMPLES } from "../../web/plans/examples.js";
import { CASES } from "../support/cases.js";
import { racingLoop, warningLoop } from "../support/loops.js";
import * as ui from "./support/page.js";
import { DOUBLE_FREE, examples, kinds, markedLines, openPlans, type, verdict } from "./support/plans.js";

const { button, MARKUP, openPage, saved, textOf } = ui;
const linesOf = (page, kind) =>
  expect.poll(() => page.locator(`.link.${kind}`).evaluateAll((links) => links.map(({ dataset }) => dataset.lines)));

const findingCount = ({ expected }) => expected().findings.length;

describe("the plan view", () => {
  it("draws a lane for each stream, the waits and the two ends of a race", async () => {
    const page = await openPlans();
    await textOf(page.locator(".lanes .names > div")).toBe("host\nstream main\nstream upload");
    await linesOf(page, "race").toEqual(["8 11"]);
    await linesOf(page, "wait").toEqual(["6 7"]);
    await button(page, "Fix").click();
    await textOf(verdict(page)).toContain("No findings");
    await linesOf(page, "race").toEqual([]);
    await linesOf(page, "wait").toEqual(["6 7", "9 12"]);
  });

  it("shows each example's fault, and nothing in its fix", async () => {
    const page = await openPage();
    for (const { id, kind } of EXAMPLES) {
      await examples(page).selectOption(id);
      await textOf(kinds(page)).toBe(kind);
      await button(page, "Fix").click();
      await textOf(verdict(page)).toContain("No findings");
    }
  });

  it("checks as you type, marks the lines, and gives no verdict on a plan that it cannot read", async () => {
    const page = await openPlans();
    await type(page, DOUBLE_FREE.slice(0, 2));
    await textOf(verdict(page)).toContain("No findings in 2 ops");
    await page.keyboard.type('{"op":"free","id":"a"');
    await textOf(page.getByRole("alert")).toMatch(/:4: The line is not JSON/);
    expect(await page.locator(".verdict").count()).toBe(0);
    await expect.poll(() => markedLines(page, "error")).toEqual([4]);
    await page.keyboard.type("}");
    await textOf(kinds(page)).toBe("double-free");
    await expect.poll(() => markedLines(page, "error")).toEqual([4]);
    expect(await markedLines(page, "warning")).toEqual([3]);
  });

  it("splits and merges an arena's extents as the keys step through the ops", async () => {
    const page = await openPlans();
    await type(page, [
      { op: "arena", id: "heap", bytes: 64 },
      { op: "reserve", arena: "heap", ids: ["a", "b"], bytes: [16, 7] },
      { op: "free", id: "a" },
      { op: "free", id: "b" },
    ]);
    await textOf(verdict(page)).toContain("No findings");
    await page.locator(".lanes").focus();
    for (const [key, extents] of [
      ["Home", "free: 64 B at 0"],
      ["ArrowDown", "a: 16 B at 0; b: 8 B at 16; free: 40 B at 24"],
      ["ArrowDown", "free: 16 B at 0; b: 8 B at 16; free: 40 B at 24"],
      ["ArrowDown", "free: 64 B at 0"],
    ]) {
      await page.keyboard.press(key);
      await expect.poll(() => page.locator(".arena .heap").getAttribute("aria-label")).toBe(extents);
    }
  });

  it("joins a crowded arena's small extents, but not the one that the op changed", async () => {
    const page = await openPlans();
    const ids = Array.from({ length: 1024 }, (_, at) => `t${at}`);
    const ops = [
      { op: "arena", id: "heap", bytes: 4096 },
      { op: "reserve", arena: "heap", ids, bytes: ids.map(() => 4) },
      { op: "free", id: "t1" },
      { op: "free", id: "t4" },
    ];
    await ui.choose(page, saved("crowded.jsonl", formatPlan(ops)));
    await textOf(page.locator(".arena > p")).toContain("8 B of 4 KiB free, in 2 extents");
    const strip = page.locator(".arena .heap");
    await expect.poll(() => strip.getAttribute("aria-valuetext")).toBe("4 small extents, 1 of them free: 16 B at 0");
    await strip.press("ArrowRight");
    await expect.poll(() => strip.getAttribute("aria-valuetext")).toBe("free: 4 B at 16");
    await textOf(page.locator(".arena .changes")).toBe("Changed by this op: free: 4 B at 16");
    await page.getByLabel("Join small extents").uncheck();
    await expect.poll(() => strip.getAttribute("aria-valuemax")).toBe("1024");
    await strip.press("End");
    await expect.poll(() => strip.getAttribute("aria-valuetext")).toBe("t1023: 4 B at 4,092");
  });

  it("joins the ends of a possible race, and shows all of a long stream's name on a tap", async () => {
    const page = await openPlans({ viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true });
    const stream = "the stream that prefetches the next layer";
    const ops = [
      { op: "stream", id: stream, blocking: false },
      { op: "alloc", id: "a", bytes: 16 },
      { op: "fill", to: "a", value: 1 },
      { op: "call", name: "peek", mayRead: ["a"], stream },
    ];
    await ui.choose(page, saved("guess.jsonl", formatPlan(ops)));
    await textOf(kinds(page)).toBe("warning: possible-race");
    await expect.poll(() => page.locator(".link.possible").getAttribute("data-lines")).toBe("4 5");
    await textOf(page.locator(".step-detail")).toContain(`on "${stream}" · may race with line 4`);
    const name = page.locator(".names > div", { hasText: stream });
    const isCut = () => name.evaluate((element) => element.scrollWidth > element.clientWidth);
    expect(await isCut()).toBe(true);
    await name.tap();
    await expect.poll(isCut).toBe(false);
  });

  it("applies the leak check and the capacity", async () => {
    const page = await openPlans();
    await type(page, [{ op: "alloc", id: "a", bytes: 4096 }]);
    await page.getByLabel("Leaks").check();
    await textOf(kinds(page)).toBe("leak");
    await page.getByLabel("Capacity").fill("1 kib");
    await textOf(kinds(page)).toBe("out-of-memory");
    await page.getByLabel("Capacity").fill("lots");
    await textOf(page.getByRole("alert")).toContain('Capacity: "lots" is not a size');
  });

  it("gives advice that names no flag", () => {
    const reports = CASES.map(({ text }) => runPlan(text(), { leaks: true }));
    const advice = reports.flatMap(({ findings, warnings }) => [...findings, ...warnings].map(({ fix }) => fix));
    expect(advice.length).toBeGreaterThan(50);
    expect(advice.filter((fix) => /--\w/.test(fix))).toEqual([]);
  });

  it("shows the findings that Node gives for a dropped file", async () => {
    const page = await openPage();
    const { path, text } = CASES.toSorted((one, other) => findingCount(other) - findingCount(one))[0];
    await ui.drop(page, path);
    const { findings, warnings } = runPlan(text());
    const messages = [
      ...groupFindings(findings).map(([{ kind, message }]) => `${kind} ${message}`),
      ...groupFindings(warnings).map(([{ kind, message }]) => `warning: ${kind} ${message}`),
    ];
    await textOf(verdict(page).locator(".finding > p:first-child")).toBe(messages.slice(0, 50).join("\n"));
  });

  it("shows a loop's bug once, with a way to each repeat, and still marks what follows it", async () => {
    const page = await openPage();
    await ui.choose(page, saved("loop.jsonl", formatPlan([...racingLoop(1200), ...DOUBLE_FREE, ...warningLoop(2)])));
    await textOf(kinds(page)).toBe("race\ndouble-free\nwarning: ignored-stream");
    await textOf(verdict(page)).toContain("1,201 findings, 2 warnings in 3,605 ops");
    const repeats = page.locator(".finding").first().locator(".other button");
    await textOf(repeats).toBe("line 7\nline 10\nline 13");
    await button(page, "and 1,196 more").click();
    await expect.poll(() => repeats.count()).toBe(103);
    await button(page, "line 3604").click();
    await textOf(page.locator(".cm-activeLine .cm-lintRange-error")).toContain("free");
  });

  it("shows and marks a warning in a plan with no findings", async () => {
    const page = await openPage();
    await ui.choose(page, saved("warning.jsonl", formatPlan(warningLoop(1))));
    await textOf(verdict(page)).toContain("No findings, 1 warning in 1 op");
    await textOf(page.locator(".cm-lintRange-warning")).toContain("w0");
    expect(await page.locator(".cm-lintRange-error").count()).toBe(0);
  });

  it("reads a gzipped UTF-16 file with CRLF", async () => {
    const page = await openPage();
    const text = `\ufeff${formatPlan(DOUBLE_FREE).replaceAll("\n", "\r\n")}`;
    await ui.choose(page, saved("plan.txt", gzipSync(Buffer.from(text, "utf16le"))));
    await textOf(verdict(page).locator(".badge, .place button")).toBe("double-free\nline 4\nline 3");
  });

  it("counts lines as the command does, where they end in CR CR LF", async () => {
    const page = await openPage();
    await ui.choose(page, saved("plan.jsonl", formatPlan(DOUBLE_FREE).replaceAll("\n", "\r\r\n")));
    await textOf(verdict(page).locator(".badge, .place button")).toBe("double-free\nline 4\nline 3");
  });

  it("shows no earlier verdict for a file that is still being checked, or whose check was stopped", async () => {
    const page = await openPage();
    await button(page, "Fix").click();
    await textOf(verdict(page)).toContain("No findings");
    const slow = [
      { op: "alloc", id: "a", bytes: 2 ** 36 },
      { op: "write", to: "a", seed: 1 },
      { op: "read", from: "a" },
    ];
    await ui.choose(page, saved("slow.jsonl", formatPlan(slow)));
    await page.getByRole("heading", { name: "slow.jsonl" }).waitFor();
    await textOf(page.locator(".job")).toContain("Checking the plan");
    expect(await page.locator(".verdict, .lanes").count()).toBe(0);
    await button(page, "Stop").press("Enter");
    await textOf(page.locator(".notice")).toContain("Stopped, with no verdict.");
    await textOf(page.locator(":focus")).toBe("Check again");
    await page.keyboard.press("Enter");
    await textOf(page.locator(".job")).toContain("Checking the plan");
  });

  it.each([
    ["an unknown op", '{"memtwin":1}\n{"op":"aloc"}\n'],
    ["no text", Buffer.from([0xc3, 0x28, 0xff, 0xff])],
    ["cut-off gzip", gzipSync(formatPlan(DOUBLE_FREE)).subarray(0, 30)],
    ["nothing", ""],
    ["bare CRs", formatPlan(DOUBLE_FREE).replaceAll("\n", "\r")],
  ])("gives the command line's message for a file with %s, and goes on", async (_, contents) => {
    const page = await openPlans();
    const path = saved("bad.jsonl", contents);
    await ui.drop(page, path);
    // Node and Chromium word their own reason, in brackets, differently.
    await textOf(page.getByRole("alert")).toContain(ui.complaintOf("run", path).split(" (")[0]);
    await ui.drop(page, saved("good.jsonl", formatPlan(DOUBLE_FREE)));
    await textOf(kinds(page)).toBe("double-free");
    await textOf(page.getByRole("alert")).toBe("");
  });

  it("opens the plan inside a page of `memtwin view`, where names and sites stay text", async () => {
    const ops = [
      { op: "stream", id: MARKUP },
      { op: "arena", id: "pool", bytes: 64, site: MARKUP },
      { op: "reserve", arena: "pool", ids: [MARKUP], bytes: [64] },
    ];
    const page = await ui.openViewOf([saved("<b>&amp;<!--.jsonl", formatPlan(ops)), "--leaks"]);
    await textOf(kinds(page)).toBe("leak\nleak");
    await textOf(page.locator(".finding .place .site").first()).toBe(MARKUP);
    await textOf(page.locator(".lanes .names")).toContain(MARKUP);
    await button(page, "Last op").click();
    await textOf(page.locator(".arena .used b")).toBe(MARKUP);
    expect(await page.title()).toBe("<b>&amp;<!--.jsonl · memtwin");
    expect(await page.locator("img[src=x]").count()).toBe(0);
  });

  it("keeps only the rows in sight of a long plan, and reaches its last", async () => {
    const page = await openPage();
    const fills = Array.from({ length: 50_000 }, () => ({ op: "fill", to: "a", value: 1 }));
    await ui.choose(page, saved("long.jsonl", formatPlan([DOUBLE_FREE[0], ...fills, { op: "read", from: "a" }])));
    await textOf(verdict(page)).toContain("No findings in 50,002 ops");
    await textOf(page.locator(".step-detail")).toContain(`hex ${"01".repeat(16)}`);
    await textOf(page.locator(".row.current")).toBe("50003");
    expect(await page.locator(".lanes .op").count()).toBeLessThan(40);
  });
});
