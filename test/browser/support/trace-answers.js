import { formatSize } from "../../../src/index.js";
import { runCli } from "../../support/cli.js";
import { button, textOf, view } from "./page.js";

export const printed = (...args) => runCli(args).stdout;
export const jsonOf = (...args) => JSON.parse(printed(...args, "--json"));

export const field = (page, label) => view(page).getByLabel(label, { exact: true });

/** Types into fields by their labels, and replays. */
export async function replayWith(page, fields) {
  for (const [label, text] of Object.entries(fields)) await field(page, label).fill(text);
  await button(page, "Replay").click();
}

/** A pane has the figures that `memtwin replay` gives for these arguments. */
export async function expectFiguresOf(page, pane, ...args) {
  const report = jsonOf("replay", ...args);
  const peaks = [report.peakRequestedBytes, report.peakAllocatedBytes, report.peakReservedBytes];
  await textOf(page.locator(`.${pane} .figure .value`)).toBe([...peaks.map(formatSize), report.ooms].join("\n"));
  return report;
}
