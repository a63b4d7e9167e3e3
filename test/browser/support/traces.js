import * as ui from "./page.js";

/** A run with no stacks that ends with one OOM. */
export const OOM = ui.fixture("pytorch/oom.pickle.gz");

export const painted = (page, pane = "recording") => page.locator(`.${pane} .map.painted`).waitFor();
export const inSight = (page) => ui.textOf(page.locator(".in-sight"));

export async function openTrace(path) {
  const page = await ui.openPage();
  await ui.drop(page, path);
  await painted(page);
  // The advice comes later, and may push the plots down.
  await page.locator(".ranking").waitFor();
  return page;
}
