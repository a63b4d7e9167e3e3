import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { formatPlan } from "../../src/index.js";
import * as ui from "./support/page.js";
import { DOUBLE_FREE, editor, examples, kinds, nameOf, openPlans, type, verdict } from "./support/plans.js";

const { button, saved, textOf } = ui;
const notices = (page) => textOf(page.locator(".examples .notice"));
const answer = (page, name) => page.getByRole("dialog").getByRole("button", { name }).click();
const pressed = (page) => textOf(page.locator(".examples [aria-pressed=true]"));
const optionsOf = async (page) => [
  await page.getByLabel("Leaks").isChecked(),
  await page.getByLabel("Capacity").inputValue(),
];

async function download(page) {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, "Save").click()]);
  return [file.suggestedFilename(), readFileSync(await file.path(), "utf8")];
}

/** Reloads, and tells whether the page asked first. */
async function asksOnReload(page) {
  let asked = false;
  const accept = (dialog) => ((asked = true), dialog.accept());
  page.on("dialog", accept);
  await page.reload();
  page.off("dialog", accept);
  return asked;
}

describe("a plan in the editor", () => {
  it("survives a reload right after the last key, with its options, and so does an opened file", async () => {
    const page = await openPlans();
    await page.getByLabel("Leaks").check();
    await page.getByLabel("Capacity").fill("2GiB");
    await type(page, DOUBLE_FREE);
    expect(await asksOnReload(page)).toBe(false);
    await textOf(kinds(page)).toBe("double-free");
    expect(await optionsOf(page)).toEqual([true, "2GiB"]);
    expect(await download(page)).toEqual(["plan.jsonl", formatPlan(DOUBLE_FREE)]);

    const text = formatPlan([{ op: "alloc", id: "größe 🙂", bytes: 1 }]);
    await ui.choose(page, saved("mine.jsonl.gz", gzipSync(text)));
    await answer(page, "Replace");
    await textOf(kinds(page)).toBe("leak");
    await page.reload();
    await textOf(kinds(page)).toBe("leak");
    await nameOf(page).toBe("mine.jsonl.gz");
    expect(await download(page)).toEqual(["mine.jsonl", text]);
    await examples(page).selectOption("memset");
    await textOf(kinds(page)).toBe("out-of-bounds");
    expect(await optionsOf(page)).toEqual([false, ""]);
  });

  it("is no longer an example once it is edited, and is replaced only if the user agrees", async () => {
    const page = await openPlans();
    await editor(page).press("End");
    await page.keyboard.type(" ");
    const expectOwn = async () => {
      await nameOf(page).toBe("plan.jsonl");
      await pressed(page).toBe("");
      await expect.poll(() => examples(page).inputValue()).toBe("");
      expect(await page.locator(".story").count()).toBe(0);
    };
    await expectOwn();
    for (const replace of [
      () => button(page, "Fault").click(),
      () => button(page, "Fix").click(),
      () => examples(page).selectOption("memset"),
      () => ui.choose(page, saved("other.jsonl", formatPlan(DOUBLE_FREE))),
    ]) {
      await replace();
      await answer(page, "Keep mine");
      await expectOwn();
    }

    await examples(page).selectOption("memset");
    await answer(page, "Replace");
    await nameOf(page).toBe("memset.jsonl");
    await editor(page).press("ControlOrMeta+z");
    await expectOwn();
    await editor(page).press("ControlOrMeta+z");
    await nameOf(page).toBe("pool-reuse.jsonl");
    await pressed(page).toBe("Fault");
    await button(page, "Fix").click();
    await textOf(verdict(page)).toContain("No findings");
  });

  it("says so if it is too long to keep, is guarded once edited, and never comes back as an older text", async () => {
    const page = await openPlans();
    await type(page, DOUBLE_FREE);
    await page.getByLabel("Capacity").fill("2GiB");
    // Its characters take several bytes each, so some lie across the pieces in which the page reads and writes it.
    const text = formatPlan(Array(3000).fill({ op: "sync", site: "€🙂".repeat(500) }));
    const path = saved("long.jsonl", text.replaceAll("\n", "\r\n"));
    await ui.choose(page, path);
    await answer(page, "Replace");
    await notices(page).toContain("no room to keep long.jsonl. After a reload, open it again.");
    expect(await asksOnReload(page)).toBe(false);
    await notices(page).toBe("long.jsonl was too long for the browser to keep. Open it again.");
    await nameOf(page).toBe("pool-reuse.jsonl");

    await ui.choose(page, path);
    await textOf(verdict(page)).toContain("No findings in 3,000 ops");
    expect(await optionsOf(page)).toEqual([false, "2GiB"]);
    await editor(page).press("ControlOrMeta+End");
    await page.keyboard.type(" ");
    await notices(page).toContain("Save it before you leave");
    expect((await download(page))[1] === `${text} `).toBe(true);
    await editor(page).press("Space");
    expect(await asksOnReload(page)).toBe(true);
    await notices(page).toContain("long.jsonl was too long for the browser to keep. Your edits of it are lost");
  });

  it("says so if the browser's storage is full", async () => {
    const page = await openPlans();
    await type(page, DOUBLE_FREE.slice(0, 1));
    await page.reload();
    await textOf(verdict(page)).toContain("No findings in 1 op");
    await page.evaluate(() => {
      for (const storage of [sessionStorage, localStorage]) {
        for (let length = 2 ** 22; length >= 1; length /= 2) {
          try {
            storage.setItem(`other ${length}`, "x".repeat(length));
          } catch {
            continue;
          }
        }
      }
    });
    await type(page, DOUBLE_FREE);
    await notices(page).toContain("no room to keep plan.jsonl");
    expect(await asksOnReload(page)).toBe(true);
    await notices(page).toContain("Your edits of it are lost");
  });

  it("of a page of `memtwin view` keeps its edits apart from the empty page's, and the original within reach", async () => {
    // This page visits two files, and `openPage` would take the second for a request.
    const { page } = await ui.openWatched();
    await type(page, DOUBLE_FREE);
    const attached = await ui.openViewOf([saved("sent.jsonl", formatPlan(DOUBLE_FREE.slice(0, 1))), "--leaks"]);
    await page.goto(attached.url());
    await textOf(kinds(page)).toBe("leak");
    await page.getByLabel("Capacity").fill("1GiB");
    await page.reload();
    await textOf(kinds(page)).toBe("leak");
    expect(await optionsOf(page)).toEqual([true, "1GiB"]);
    await notices(page).toBe("");

    await type(page, DOUBLE_FREE.slice(0, 2));
    await page.reload();
    await textOf(verdict(page)).toContain("No findings in 2 ops");
    await nameOf(page).toBe("sent.jsonl (edited)");
    await button(page, "Show the original").click();
    await textOf(kinds(page)).toBe("leak");
    await button(page, "Go back to it").click();
    await textOf(verdict(page)).toContain("No findings in 2 ops");

    await page.goto(ui.PAGE_URL);
    await textOf(kinds(page)).toBe("double-free");
  });
});
