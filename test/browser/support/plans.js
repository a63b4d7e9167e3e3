import { formatPlan } from "../../../src/index.js";
import * as ui from "./page.js";

export const DOUBLE_FREE = [
  { op: "alloc", id: "a", bytes: 16 },
  { op: "free", id: "a" },
  { op: "free", id: "a" },
];

/** The verdict on what the editor holds. One on an earlier text does not match. */
export const verdict = (page) => page.locator(".verdict[aria-busy=false]");
export const kinds = (page) => verdict(page).locator(".badge");
export const type = (page, ops) => ui.replaceCode(page, "Plan", formatPlan(ops));
export const editor = (page) => page.getByRole("textbox", { name: "Plan", exact: true });
export const nameOf = (page) => ui.textOf(page.locator(".card:has(.editor) h2").first());
export const examples = (page) => page.getByRole("combobox", { name: "Example" });

/** Opens the page, and waits for its first example. */
export async function openPlans(options) {
  const page = await ui.openPage(ui.PAGE_URL, options);
  await ui.textOf(kinds(page)).toBe("race");
  return page;
}

/** The numbers of the lines in sight that have an editor's mark of this severity. The first line must be in sight. */
export const markedLines = (page, severity) =>
  page
    .locator(".cm-line")
    .evaluateAll(
      (lines, mark) => lines.flatMap((line, at) => (line.querySelector(mark) ? [at + 1] : [])),
      `.cm-lintRange-${severity}`,
    );
