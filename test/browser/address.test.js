import { describe, expect, it } from "vitest";
import * as ui from "./support/page.js";

const { button, openPage, PAGE_URL, replaceCode, showView, textOf } = ui;

const tab = (page) => textOf(page.locator("[role=tab][aria-selected=true]"));
const fragment = (page) => expect.poll(() => new URL(page.url()).hash);
const planText = (page) => textOf(page.getByRole("textbox", { name: "Plan", exact: true }));

describe("the address", () => {
  it("names the view, which Back, Forward, a reload and a new tab all return to", async () => {
    const page = await openPage();
    await showView(page, "Traces");
    await showView(page, "Layouts");
    await fragment(page).toBe("#layouts");
    await page.goBack();
    await tab(page).toBe("Traces");
    await page.goBack();
    await tab(page).toBe("Plans");
    await page.goForward();
    await page.reload();
    await tab(page).toBe("Traces");
    await page.goForward();
    await tab(page).toBe("Layouts");

    const other = await page.context().newPage();
    await other.goto(PAGE_URL);
    await tab(other).toBe("Layouts");
    await other.goto(`${PAGE_URL}#no-such-view`);
    await fragment(other).toBe("#layouts");
  });

  it("drops a link from an earlier history entry once the plan has been edited", async () => {
    const page = await openPage();
    await replaceCode(page, "Plan", '{"op":"stream","id":"shared"}');
    await button(page, "Share").click();
    await fragment(page).toMatch(/^#plan=1\./);
    await showView(page, "Traces");
    await fragment(page).toBe("#traces");
    await showView(page, "Plans");
    await fragment(page).toMatch(/^#plan=1\./);
    await replaceCode(page, "Plan", '{"op":"stream","id":"edited"}');
    await fragment(page).toBe("#plans");
    await page.goBack();
    await tab(page).toBe("Traces");
    await page.goBack();
    await tab(page).toBe("Plans");
    await fragment(page).toBe("#plans");
    await planText(page).toContain("edited");
  });
});

describe("what the browser keeps", () => {
  const allocator = (page) => textOf(page.getByRole("textbox", { name: "Allocator" }));

  it("is apart for two tabs, and a new tab starts from the latest", async () => {
    const first = await openPage(`${PAGE_URL}#properties`);
    await replaceCode(first, "Allocator", "// first");
    const second = await first.context().newPage();
    await second.goto(PAGE_URL);
    await allocator(second).toBe("// first");
    await replaceCode(second, "Allocator", "// second");
    await first.reload();
    await allocator(first).toBe("// first");
    await second.reload();
    await allocator(second).toBe("// second");
  });

  it("is ignored when it is damaged, and is not needed", async () => {
    const page = await openPage(`${PAGE_URL}#properties`);
    await page.getByLabel("Seed").fill("9");
    await replaceCode(page, "Allocator", "// mine");
    for (const damaged of ["{", '{"value":{"seed":9}}', "null"]) {
      await page.evaluate(
        (text) =>
          [sessionStorage, localStorage].forEach((storage) =>
            Object.keys(storage).forEach((key) => storage.setItem(key, text)),
          ),
        damaged,
      );
      await page.reload();
      await allocator(page).toContain("function make");
      expect(await page.getByLabel("Seed").inputValue()).toBe("1");
    }

    await page.addInitScript(() => {
      const refuse = () => {
        throw new DOMException("Storage is turned off.", "SecurityError");
      };
      for (const name of ["localStorage", "sessionStorage"]) Object.defineProperty(globalThis, name, { get: refuse });
    });
    await page.reload();
    await replaceCode(page, "Allocator", "// mine");
    await page.getByText("This browser refuses to keep your code").waitFor();
  });
});
