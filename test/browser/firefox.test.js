// Playwright drives only its own build of Firefox, so the system's is driven by Puppeteer.
import { readFileSync } from "node:fs";
import puppeteer from "puppeteer-core";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { findFirefox, HOW_TO_GET_FIREFOX } from "./support/firefox.js";
import { fixture, PAGE_URL, VIEWS } from "./support/places.js";

let browser, page;
const complaints = [];

beforeAll(async () => {
  if (!findFirefox()) throw new Error(HOW_TO_GET_FIREFOX);
  browser = await puppeteer.launch({ browser: "firefox", executablePath: findFirefox(), timeout: 100_000 });
  page = await browser.newPage();
  page.setDefaultTimeout(90_000);
  await page.setViewport({ width: 1280, height: 800 });
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  await page.goto(PAGE_URL);
});
afterAll(() => browser?.close());

const IN_VIEW = "[role=tabpanel]:not([hidden])";
const textOf = (selector) => expect.poll(() => page.$eval(selector, (element) => element.textContent));

describe("in Firefox", () => {
  it.each(VIEWS)("$title shows its example", async ({ id, hasDropZone, drawn }) => {
    await page.locator(`#tab-${id}`).click();
    if (hasDropZone) await page.locator(`${IN_VIEW} button::-p-text(Open an example)`).click();
    await page.waitForSelector(`${IN_VIEW} ${drawn}`, { visible: true });
    expect(await page.$(".alerts [role=alert]")).toBeNull();
    expect(complaints).toEqual([]);
  });

  it("a link of version 1 opens", async () => {
    await page.evaluate(
      (fragment) => (location.hash = fragment),
      readFileSync(fixture("links/version-1.txt"), "utf8").trim(),
    );
    await textOf(`${IN_VIEW} .verdict[aria-busy=false]`).toContain("größe");
  });

  it("an allocator that throws has its line named, and survives a reload", async () => {
    await page.locator("#tab-properties").click();
    await page.locator("[aria-label=Allocator]").click();
    await page.keyboard.down("Control");
    await page.keyboard.press("a");
    await page.keyboard.up("Control");
    await page.keyboard.type("let a;\nmissing();");
    await page.locator("button::-p-text(Run)").click();
    await textOf(".alerts [role=alert]").toMatch(/^allocator\.js:2: ReferenceError/);
    await page.reload();
    await textOf("[aria-label=Allocator]").toBe("let a;missing();");
  });
});
