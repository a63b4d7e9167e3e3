import { fileURLToPath } from "node:url";
import * as ui from "./page.js";

/** The page's own example: a run that ends with one OOM. */
export const OOM = fileURLToPath(new URL("../../../web/traces/example.pickle.gz", import.meta.url));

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
