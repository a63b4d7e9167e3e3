import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { formatPlan } from "../../src/index.js";
import { runCli, temporaryFolder } from "../support/cli.js";
import * as ui from "./support/page.js";
import { DOUBLE_FREE, kinds, nameOf, type } from "./support/plans.js";

const { button, replaceCode, saved, textOf } = ui;
const setAside = (page) => expect.poll(() => page.getByText("is set aside").count());

describe.each([
  ["Plan", "#plans"],
  ["Allocator", "#properties"],
])("the %s of a closed tab", (label, fragment) => {
  const url = ui.PAGE_URL + fragment;
  const text = (page) => textOf(page.getByRole("textbox", { name: label, exact: true }));
  async function tabBeside(page) {
    const tab = await page.context().newPage();
    await tab.goto(url);
    await text(tab).not.toBe("");
    return tab;
  }
  /** The reload makes sure that the text has been kept. */
  async function write(page, words) {
    await replaceCode(page, label, words);
    await page.reload();
    await text(page).toBe(words);
  }

  it("is set aside in a new tab, once, whatever another tab has typed since", async () => {
    const first = await ui.openPage(url);
    const second = await tabBeside(first);
    await write(first, "an early text");
    await write(second, "another early text");
    await write(first, "first");
    await first.close();
    await write(second, "second");
    await setAside(second).toBe(0);
    await second.goto("about:blank");

    const third = await tabBeside(second);
    await text(third).toBe("second");
    await setAside(third).toBe(1);
    await button(third, "Go back to it").click();
    await text(third).toBe("first");
    await third.reload();
    await button(third, "Go back to it").click();
    await text(third).toBe("second");
    await button(third, "Discard it").click();
    await third.reload();

    const fourth = await tabBeside(third);
    await text(fourth).toBe("second");
    await setAside(fourth).toBe(0);
  });

  it("outlasts a tab that started from it and replaced it", async () => {
    const first = await ui.openPage(url);
    await write(first, "first");
    const second = await tabBeside(first);
    await write(second, "second");
    await first.goto("about:blank");
    const third = await tabBeside(first);
    await text(third).toBe("second");
    await button(third, "Go back to it").click();
    await text(third).toBe("first");
  });
});

describe("a page that `memtwin view` writes again", () => {
  it("opens on its new file, and sets aside what was typed over the old one", async () => {
    const out = join(temporaryFolder(), "page.html");
    const writePage = (name, contents) => expect(runCli(["view", saved(name, contents), "--out", out]).status).toBe(0);
    writePage("old.jsonl", formatPlan([]));
    const page = await ui.openPage(pathToFileURL(out).href);
    await textOf(page.locator(".verdict")).toContain("No findings");
    await type(page, DOUBLE_FREE);
    await button(page, "Share").click();
    await expect.poll(() => page.url()).toContain("#plan=1.");

    writePage("buffers.csv", "id,lower,upper,size\na,0,1,64\n");
    await page.reload();
    await page.getByText("Packed into 64 B").waitFor();

    writePage("new.jsonl", formatPlan([]));
    await page.reload();
    await textOf(page.locator(".verdict")).toContain("No findings");
    await nameOf(page).toBe("new.jsonl");
    await button(page, "Go back to it").click();
    await textOf(kinds(page)).toBe("double-free");
  });
});
