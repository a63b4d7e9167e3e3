import { readFileSync } from "node:fs";
import { inflateSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { formatPlan } from "../../src/index.js";
import * as ui from "./support/page.js";
import { DOUBLE_FREE, editor, examples, kinds, nameOf, openPlans, type, verdict } from "./support/plans.js";

const { button, openPage, PAGE_URL, saved, textOf } = ui;
const VERSION_1 = readFileSync(ui.fixture("links/version-1.txt"), "utf8").trim();
const VERSION_1_KINDS = "leak\nout-of-memory";
const fragmentOf = (page) => expect.poll(() => new URL(page.url()).hash);
const paste = (page, fragment) => page.evaluate((hash) => (location.hash = hash), fragment);

async function share(page) {
  await button(page, "Share").click();
  const url = await page.getByLabel("Link to this plan").inputValue();
  await fragmentOf(page).toBe(new URL(url).hash);
  return url;
}

describe("a link", () => {
  it("is written as version 1, and carries the plan and its options to another page", async () => {
    const page = await openPlans();
    const ops = [{ op: "alloc", id: "größe 🙂", bytes: 1 }];
    await type(page, ops);
    await page.getByLabel("Leaks").check();
    const url = await share(page);
    const json = inflateSync(Buffer.from(url.split("#plan=1.")[1], "base64url"));
    expect(JSON.parse(json)).toEqual({ text: formatPlan(ops), leaks: true, capacity: "" });
    await textOf(verdict(await openPage(url))).toContain('leak "größe 🙂" (1 byte) is still live');

    await page.reload();
    await textOf(kinds(page)).toBe("leak");
    await nameOf(page).toBe("plan.jsonl");
    expect(page.url()).toBe(url);
    expect(await button(page, "Go back to it").count()).toBe(0);
  });

  it("of version 1 opens, and its options reach no example and no file", async () => {
    const page = await openPage(PAGE_URL + VERSION_1);
    for (const [leave, expected] of [
      [() => examples(page).selectOption("memset"), "out-of-bounds"],
      [() => ui.choose(page, saved("a.jsonl", formatPlan(DOUBLE_FREE))), "double-free"],
    ]) {
      await textOf(kinds(page)).toBe(VERSION_1_KINDS);
      expect(await page.getByLabel("Capacity").inputValue()).toBe("1KiB");
      await fragmentOf(page).toBe(VERSION_1);
      await leave();
      await textOf(kinds(page)).toBe(expected);
      expect(await page.getByLabel("Capacity").inputValue()).toBe("");
      await paste(page, VERSION_1);
    }
  });

  it("leaves the address with any change of what it holds", async () => {
    const page = await openPlans();
    for (const change of [
      () => button(page, "Fix").click(),
      () => page.getByLabel("Leaks").check(),
      () => page.getByLabel("Capacity").fill("1GiB"),
      () => ui.choose(page, saved("a.jsonl", formatPlan(DOUBLE_FREE))),
      () => type(page, DOUBLE_FREE.slice(0, 2)),
    ]) {
      await share(page);
      await change();
      await fragmentOf(page).toBe("#plans");
      expect(await page.getByLabel("Link to this plan").count()).toBe(0);
    }
    await page.reload();
    await textOf(verdict(page)).toContain("No findings in 2 ops");
  });

  it("sets the user's own text aside, pasted or in a new tab, even once the linked plan is edited", async () => {
    const page = await openPlans();
    await type(page, DOUBLE_FREE);
    await page.reload();
    const tab = await page.context().newPage();
    await tab.goto(PAGE_URL + VERSION_1);
    await paste(page, VERSION_1);
    for (const each of [page, tab]) {
      await textOf(kinds(each)).toBe(VERSION_1_KINDS);
      await editor(each).press("Space");
      await each.reload();
      await nameOf(each).toBe("shared.jsonl (edited)");
      await button(each, "Go back to it").click();
      await textOf(kinds(each)).toBe("double-free");
      expect(await each.getByLabel("Leaks").isChecked()).toBe(false);
      await textOf(each.locator(".examples .notice")).toContain("Your shared.jsonl");
    }
    await button(page, "Discard it").click();
    await page.reload();
    await textOf(kinds(page)).toBe("double-free");
    await textOf(page.locator(".examples .notice")).toBe("");
  });

  it("that is damaged, or of a newer version, gives an error that can be closed, and leaves the plan", async () => {
    const page = await openPage(`${PAGE_URL}#plan=2.AAAA`);
    await textOf(page.getByRole("alert")).toContain("version 2");
    await fragmentOf(page).toBe("#plans");
    await type(page, DOUBLE_FREE);
    await textOf(page.getByRole("alert")).toBe("");
    const url = await share(page);
    await paste(page, VERSION_1.slice(0, -9));
    await textOf(page.getByRole("alert")).toContain("cut off or damaged");
    await fragmentOf(page).toBe(new URL(url).hash);
    await page.getByRole("alert").getByRole("button", { name: "Close" }).click();
    await textOf(page.getByRole("alert")).toBe("");
    await textOf(kinds(page)).toBe("double-free");
  });
});
