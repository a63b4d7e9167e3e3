import { writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { findChromium } from "../../../bench/harness/chromium.js";
import { runCli, temporaryFolder } from "../../support/cli.js";
import { fixture, PAGE_URL } from "./places.js";

export { fixture, PAGE_URL };

/** If this is ever taken as markup, it logs an error, and that fails the test. */
export const MARKUP = "</script><img src=x onerror=console.error(1)><!--";

let browser;
beforeAll(async () => void (browser = await chromium.launch({ executablePath: findChromium() })));
afterAll(() => browser?.close());

/** Opens a page, and gives the list of its console errors, exceptions and requests as they come. */
export async function openWatched(url = PAGE_URL, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  onTestFinished(() => context.close());
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  const complaints = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  context.on("request", (request) => {
    const isOwn = request.url() === url.split("#")[0] || /^(blob|data):/.test(request.url());
    if (!isOwn) complaints.push(`a request for ${request.url()}`);
  });
  await page.goto(url);
  return { page, complaints };
}

/** Opens a page. The test fails if the page logs an error or makes a request. */
export async function openPage(url, options) {
  const { page, complaints } = await openWatched(url, options);
  onTestFinished(() => expect(complaints).toEqual([]));
  return page;
}

/** Opens the page that `memtwin view` writes for these arguments. */
export async function openViewOf(args) {
  const out = join(temporaryFolder(), "page.html");
  expect(runCli(["view", ...args, "--out", out])).toMatchObject({ status: 0, stderr: "" });
  return openPage(pathToFileURL(out).href);
}

/** The view in sight. The others keep their state, hidden. */
export const view = (page) => page.getByRole("tabpanel");
export const showView = (page, name) => page.getByRole("tab", { name }).click();
export const button = (page, name) => page.getByRole("button", { name, exact: true });

/** Waits until the text of all that a locator finds, joined by line ends, passes the matcher that follows. */
export const textOf = (locator) => expect.poll(async () => (await locator.allTextContents()).join("\n"));

export const figure = (page, label) =>
  view(page).locator(".figure", { has: page.getByRole("term").getByText(label, { exact: true }) });

export function saved(name, contents) {
  const path = join(temporaryFolder(), name);
  writeFileSync(path, contents);
  return path;
}

export const choose = (page, files) => page.setInputFiles("input[type=file]", files);

/** Drags files or a folder in from outside the browser. */
export async function drop(page, ...files) {
  await page.locator("main").waitFor();
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", { type, x: 200, y: 300, data });
  }
}

/** What a command says about a bad file, without the program's name. */
export function complaintOf(command, path) {
  const { status, stderr } = runCli([command, basename(path)], { cwd: dirname(path) });
  expect(status).toBe(2);
  return stderr.replace(/^memtwin: /, "").trimEnd();
}

export async function replaceCode(page, label, text) {
  await page.getByRole("textbox", { name: label, exact: true }).click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}
