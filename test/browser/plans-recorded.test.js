import { join } from "node:path";
import axe from "axe-core";
import { describe, expect, it } from "vitest";
import { meterMessages } from "../../bench/harness/page-meters.js";
import { writeRecordedPlan } from "../../bench/workloads/recorded-plan.js";
import { checkLog } from "../../dist/recorder/translate/check-log.js";
import { formatPlan, groupFindings, parsePlan } from "../../src/index.js";
import { EXAMPLES, planOf } from "../../web/plans/examples.js";
import { runCli, temporaryFolder } from "../support/cli.js";
import { racingLoop, warningLoop } from "../support/loops.js";
import { loadRuns, unpackProcess } from "../support/recorder/stored-logs.js";
import * as ui from "./support/page.js";
import { DOUBLE_FREE, editor, kinds, markedLines, openPlans, verdict } from "./support/plans.js";

const { button, saved, textOf } = ui;
const grouped = (value) => value.toLocaleString("en-US");
const currentLine = (page) => textOf(page.locator(".row.current > :first-child"));
const filter = (page, name) => page.getByRole("group", { name: "Filter by kind" }).getByRole("button", { name });

/** What `memtwin check --out` saves for a stored run. */
function recordedPlan(runs, name) {
  const plan = { ops: [] };
  const options = { onHeader: (header) => (plan.header = header), onOp: (op) => plan.ops.push(op) };
  checkLog(unpackProcess(runs[name][0], temporaryFolder()), options);
  return plan;
}

describe("a plan from `memtwin check`", () => {
  it("has the groups and the sources that `memtwin run` gives, and says what was not seen", async () => {
    const { ops, header } = recordedPlan(loadRuns(ui.fixture("logs/cuda.json.br")), "ends_with_an_illegal_address");
    const path = saved("recorded.jsonl", formatPlan(ops, header));
    const { findings, warnings } = JSON.parse(runCli(["run", path, "--json"]).stdout);
    const page = await openPlans();
    await ui.choose(page, path);
    await textOf(kinds(page)).toBe("race\nout-of-bounds\nwarning: unmeasured-kernel");
    const places = [findings, warnings].flatMap(groupFindings).flatMap(([first]) => first.places);
    await textOf(page.locator(".place")).toBe(
      places.map((each) => `line ${each.line}${each.site} ${each.text}`).join("\n"),
    );
    await textOf(page.locator(".findings .notice")).toContain(
      "did not see all that the program did: unmeasured-kernel",
    );
    await textOf(page.locator(".step-detail")).toContain(`Line ${places[0].line}: ${places[0].site} ${places[0].text}`);
    await button(page, "First op").click();
    await textOf(page.locator(".row .site")).toContain(
      ops
        .slice(0, 8)
        .map(({ site }) => site)
        .join("\n"),
    );

    await page.evaluate(axe.source);
    expect((await page.evaluate(() => globalThis.axe.run())).violations.map(({ id }) => id)).toEqual([]);
  });

  it("is what the recorded example starts with", () => {
    const runs = loadRuns(ui.fixture("logs/python.json.br"));
    const example = EXAMPLES.find(({ id }) => id === "recorded");
    for (const [variant, name] of [
      ["fault", "missing_wait_stream"],
      ["fix", "missing_wait_stream fixed"],
    ]) {
      const ops = parsePlan(planOf(example, variant)).steps.map(({ op }) => op);
      expect(ops).toEqual(recordedPlan(runs, name).ops.slice(0, ops.length));
    }
  });

  it("is filtered by kind: its groups, its marks, and the next and previous finding", async () => {
    const page = await openPlans();
    const ops = [...racingLoop(2), ...warningLoop(1), ...DOUBLE_FREE.map((op) => ({ ...op, thread: "loader" }))];
    await ui.choose(page, saved("mixed.jsonl", formatPlan(ops)));
    await textOf(filter(page)).toBe("All 4\nrace 2\ndouble-free 1\nignored-stream 1");
    const visit = async (press, lines) => {
      for (const line of lines) {
        await press();
        await currentLine(page).toBe(String(line));
        await textOf(page.locator(".finding[aria-current=true] .place button").first()).toBe(`line ${line}`);
      }
    };
    await currentLine(page).toBe("4");
    await visit(() => button(page, "Next finding").click(), [7, 8, 11, 4]);
    await visit(() => button(page, "Previous finding").click(), [11]);
    await textOf(page.locator(".finding[aria-current=true] .place").first()).toContain("in thread loader");
    await textOf(page.locator(".step-detail")).toContain("thread loader");

    await filter(page, "race").click();
    await textOf(kinds(page)).toBe("race");
    await expect.poll(() => markedLines(page, "error")).toEqual([4, 7]);
    expect(await markedLines(page, "warning")).toEqual([3, 6]);
    await visit(() => editor(page).press("F8"), [4, 7, 4]);
    await visit(() => editor(page).press("Shift+F8"), [7]);

    await filter(page, "ignored-stream").click();
    await textOf(kinds(page)).toBe("warning: ignored-stream");
    await expect.poll(() => markedLines(page, "warning")).toEqual([8]);
    expect(await markedLines(page, "error")).toEqual([]);
    await editor(page).press("x");
    await page.getByRole("alert").waitFor();
    await editor(page).press("Backspace");
    await textOf(kinds(page)).toBe("warning: ignored-stream");
  });

  it("of a million ops costs the page only what is in sight", { timeout: 600_000 }, async () => {
    const path = join(temporaryFolder(), "million.jsonl");
    const { races, warnings } = writeRecordedPlan(path, { ops: 1_000_000 });
    const page = await openPlans();
    const bytesCopied = await meterMessages(page);
    const expectCost = async (mostBytes) => {
      expect(await bytesCopied()).toBeLessThan(mostBytes);
      expect(await page.locator("*").count()).toBeLessThan(6000);
    };
    await ui.choose(page, path);
    const title = `${grouped(races.length)} findings, ${grouped(warnings.length)} warnings in 1,000,000 ops`;
    await verdict(page).getByText(title).waitFor({ timeout: 480_000 });
    await currentLine(page).toBe(String(races[0]));
    // The plan has 100 bytes for each op. The page gets two numbers for each, and two for each finding.
    await expectCost(10_000_000);

    await button(page, "Previous finding").click();
    const last = Math.max(races.at(-1), warnings.at(-1));
    await currentLine(page).toBe(String(last));
    await textOf(page.locator(".finding[aria-current=true] .place button").first()).toBe(`line ${last}`);
    await page.locator(".cm-activeLine .cm-lintRange").first().waitFor();
    await expectCost(500_000);

    await filter(page, "unmodelled-call").click();
    await textOf(page.locator(".findings > footer")).toContain(`of ${grouped(warnings.length)}`);
    await expectCost(5_000_000);

    await page.getByRole("slider", { name: "Step" }).fill("500000");
    await textOf(page.locator(".arenas h2")).toBe("Arenas after line 500001");
    await page.locator(".lanes").evaluate((lanes) => lanes.scrollTo(0, lanes.scrollHeight));
    await textOf(page.locator(".row > :first-child").last()).toBe("1000001");
    await textOf(page.locator(".timeline h2")).toContain("of 256");
    await expectCost(500_000);

    await editor(page).press("ControlOrMeta+Home");
    await page.keyboard.type("x");
    await textOf(page.getByRole("alert")).toContain("million.jsonl:1:");
    await expectCost(500_000);
  });
});
