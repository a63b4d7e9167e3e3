import { describe, expect, it } from "vitest";
import { formatPlan } from "../../src/index.js";
import * as ui from "./support/page.js";
import { editor, kinds, openPlans, verdict } from "./support/plans.js";

const { button, saved, textOf } = ui;
const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true };
const LAPTOP = { viewport: { width: 1280, height: 720 } };

/** Whether the element lies in the window, with nothing over its corners. */
const isInSight = (locator) =>
  locator.evaluate((element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    const covers = (x, y) => element.contains(document.elementFromPoint(x, y));
    return covers(left + 5, top + 5) && covers(right - 5, bottom - 5);
  });

describe("the plan view", () => {
  it.each([
    ["a laptop", LAPTOP],
    ["a phone", PHONE],
  ])("has its errors in view on %s, until they are closed or no longer hold", async (_, screen) => {
    const page = await openPlans(screen);
    const alert = page.getByRole("alert");
    const capacity = page.getByLabel("Capacity");
    for (const [spoil, words, mend] of [
      [() => editor(page).press("x"), "The line is not JSON", () => editor(page).press("Backspace")],
      [() => capacity.pressSequentially("x"), "is not a size", () => capacity.fill("")],
    ]) {
      await spoil();
      await textOf(alert).toContain(words);
      expect(await isInSight(alert)).toBe(true);
      await alert.getByRole("button", { name: "Close" }).click();
      await textOf(alert).toBe("");
      await textOf(page.locator(".plans .notice")).toContain("No verdict");
      expect(await page.locator(".verdict").count()).toBe(0);
      await spoil();
      await textOf(alert).toContain(words);
      await mend();
      await mend();
      await textOf(kinds(page)).toBe("race");
      await textOf(alert).toBe("");
    }
    await capacity.fill("24");
    await button(page, "Use 24GiB").click();
    expect(await capacity.inputValue()).toBe("24GiB");
  });

  it("shows a phone the stepper with the arena that it changes, and by a tap all that the lanes cut short", async () => {
    const page = await openPlans(PHONE);
    const stream = "a stream whose name is too long for its lane";
    const arenas = Array.from({ length: 30 }, (_, at) => ({
      op: "arena",
      id: `pool ${at}`,
      bytes: 64,
      kind: "device",
    }));
    const ops = [
      ...arenas,
      { op: "stream", id: stream },
      { op: "reserve", arena: "pool 17", ids: ["a"], bytes: [16] },
      { op: "fill", to: "a", value: 1, stream },
      { op: "record", event: "done", stream },
      { op: "wait", event: "done" },
    ];
    await ui.choose(page, saved("many.jsonl", formatPlan(ops)));
    await textOf(verdict(page)).toContain("No findings in 35 ops");
    const detail = page.locator(".step-detail");
    await detail.getByRole("button", { name: "line 35" }).tap();
    await textOf(detail).toBe(`Line 35: record done on "${stream}" · awaited by line 36`);

    await page.locator(".timeline").evaluate((card) => card.scrollIntoView());
    await button(page, "Previous op").tap();
    await button(page, "Previous op").tap();
    await textOf(page.locator(".arenas h2")).toBe("Arenas after line 33");
    const arena = page.locator(".arena").first();
    await textOf(arena.locator("b")).toBe("pool 17\na\nfree");
    for (const part of [button(page, "Next op"), page.locator(".lanes"), arena])
      expect(await isInSight(part)).toBe(true);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  });

  it("shows a mark's finding when its line is tapped", async () => {
    const page = await openPlans(PHONE);
    await editor(page).press("ControlOrMeta+Home");
    await textOf(page.locator(".finding[aria-current=true]")).toBe("");
    await page.locator(".cm-lintRange-warning").first().tap();
    await textOf(page.locator(".finding[aria-current=true] .badge")).toBe("race");
  });
});
