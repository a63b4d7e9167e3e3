import { count, formatSize, printable } from "../../core/support/index.js";
import type { ComparedRun, Comparison } from "../../pytorch/compare/compare.js";
import { changeOfMost, type SiteChange } from "../../pytorch/compare/sites/changes.js";
import { percent, RUN_NAMES } from "../../pytorch/compare/warnings.js";
import { displayName } from "../files.js";
import { left, right, table } from "../table.js";
import { paint } from "../terminal.js";
import { settingsName, siteName, sizeColumn, totalLine, warningLines } from "./replay-parts.js";

/** With a prediction, the sites are secondary, so fewer are shown. */
const SITES_SHOWN = { alone: 12, withPrediction: 5 };
const changeColumn = right(12);
const peakRow = table("  ", left(9), sizeColumn, sizeColumn, changeColumn);
const siteRow = table("  ", changeColumn, sizeColumn, sizeColumn, right(11));
const mostRow = table("  ", changeColumn, sizeColumn, sizeColumn);
const PEAKS = {
  requested: "peakRequestedBytes",
  allocated: "peakAllocatedBytes",
  reserved: "peakReservedBytes",
} as const;

function signedSize(bytes: number): string {
  return `${bytes > 0 ? "+" : ""}${formatSize(bytes)}`;
}

function runLine(name: string, path: string, { device, config, ooms }: ComparedRun): string {
  const settings = config === null ? "not recorded" : settingsName(config);
  return `${name}: ${printable(displayName(path))}, device ${device}, settings ${settings}${ooms > 0 ? `, ${count(ooms, "OOM")}` : ""}`;
}

function label({ site, a, b }: SiteChange): string {
  if (site !== null && (!a || !b)) return `${siteName(site)} (only in ${a ? "A" : "B"})`;
  return !a || !b || a.site === b.site
    ? siteName(site)
    : `${siteName(site)} ${paint("dim", `(was ${siteName(a.site)})`)}`;
}

function* peakLines({ a, b, moment }: Comparison): Generator<string> {
  yield* [
    "",
    paint(
      "bold",
      `${(moment === "peak" ? "Peaks" : "At the end").padEnd(11)}${peakRow("", "A", "B", "change").slice(11)}`,
    ),
  ];
  for (const [name, key] of Object.entries(PEAKS)) {
    yield peakRow(name, formatSize(a[key]), formatSize(b[key]), signedSize(b[key] - a[key]));
  }
  // With an OOM, the settings decide which requests fail, and so change the requested bytes too.
  if (a.ooms + b.ooms === 0 && a.config !== b.config && a.config !== null && b.config !== null) {
    yield "  The settings differ. That changes what is allocated and reserved, but not what is requested.";
  }
  if (a.peakSite !== b.peakSite) yield `  A peaks in ${siteName(a.peakSite)}, and B in ${siteName(b.peakSite)}.`;
}

function* siteLines({ sites, moment }: Comparison, most: number): Generator<string> {
  const live = sites.filter(({ sizes }) => sizes.length > 0);
  yield* [
    "",
    paint(
      "bold",
      `Sites that differ, by what is live at ${moment === "peak" ? "each run's peak of requested bytes" : "the end"}`,
    ),
  ];
  yield live.length > 0 ? paint("dim", siteRow("change", "A", "B", "blocks")) : "  None.";
  for (const change of live.slice(0, most)) {
    const { a, b } = change;
    const sizes = [a, b].map((state) => formatSize(state?.requestedBytes ?? 0));
    yield siteRow(signedSize(change.changeBytes), ...sizes, `${a?.blocks ?? 0} → ${b?.blocks ?? 0}`, label(change));
    for (const { bytes, changeBlocks } of change.site === null ? change.sizes : []) {
      yield siteRow(
        "",
        "",
        "",
        "",
        `  ${Math.abs(changeBlocks)} ${changeBlocks > 0 ? "more" : "fewer"} of ${formatSize(bytes)}`,
      );
    }
  }
  const rest = live.slice(most);
  const restBytes = rest.reduce((total, { changeBytes }) => total + changeBytes, 0);
  if (rest.length > 0) yield mostRow(signedSize(restBytes), `from ${count(rest.length, "other site")}; --json has all`);
}

/**
 * Compares the most that each site ever holds. If the two runs peak at different moments, most sites differ at the
 * peaks for that reason alone, and this table shows which really changed.
 */
function* mostLines({ sites }: Comparison, most: number): Generator<string> {
  const changed = sites
    .filter((change) => changeOfMost(change) !== 0)
    .sort((one, other) => Math.abs(changeOfMost(other)) - Math.abs(changeOfMost(one)));
  if (sites.every((change) => changeOfMost(change) === change.changeBytes)) return;
  yield* ["", paint("bold", "Sites that differ, by the most that each holds at any moment")];
  if (changed.length === 0) yield "  None.";
  for (const change of changed.slice(0, most)) {
    const sizes = [change.a, change.b].map((state) => formatSize(state?.mostBytes ?? 0));
    yield mostRow(signedSize(changeOfMost(change)), ...sizes, label(change));
  }
  if (changed.length > most) yield mostRow("", `and ${count(changed.length - most, "other site")}; --json has all`);
}

function* predictionLines({ basis, predicted, largestBatch, capacity }: Comparison): Generator<string> {
  if (!basis) return;
  yield "";
  if (predicted) {
    yield paint(
      "bold",
      `Predicted peaks at batch ${predicted.batch}, with settings ${settingsName(basis.config)} and no limit`,
    );
    for (const [name, key] of Object.entries(PEAKS)) yield totalLine(name, predicted[key]);
  }
  yield `  From batches ${basis.batches.join(" and ")}: ${percent(basis.unmatchedShare)} of the bytes that ${basis.scaled} asks for have no counterpart in the other run.`;
  if (capacity === null) {
    if (!predicted) yield "  Give --to for the peaks at another batch, or --capacity for the largest batch that fits.";
    return;
  }
  if (largestBatch === null && !predicted) return;
  const limit = formatSize(capacity);
  yield "";
  if (largestBatch === 0) yield paint("bold", `Not even a batch of 1 fits in ${limit}`);
  else if (largestBatch !== null) yield paint("bold", `The largest batch that fits in ${limit} is ${largestBatch}`);
  if (predicted?.fits) {
    const retries = predicted.retries
      ? `after ${count(predicted.retries, "retry", "retries")}, in which PyTorch empties its cache and loses time`
      : "with no retry";
    yield `  Batch ${predicted.batch} fits, ${retries}.`;
  } else if (predicted && largestBatch !== 0) yield `  Batch ${predicted.batch} runs out of memory.`;
  yield "  The capacity limits reserved bytes. The CUDA context and other processes need room beside it, so leave a margin.";
}

export function* comparisonLines(comparison: Comparison, paths: readonly string[]): Generator<string> {
  const { a, b, same, basis, moment } = comparison;
  yield* [a, b].map((run, at) => runLine(RUN_NAMES[at], paths[at], run));
  yield* peakLines(comparison);
  if (same)
    yield* [
      "",
      `No difference: the same ${moment === "peak" ? "peaks" : "final state"}, and the same blocks at every site.`,
    ];
  else yield* siteLines(comparison, basis ? SITES_SHOWN.withPrediction : SITES_SHOWN.alone);
  if (!basis) yield* mostLines(comparison, SITES_SHOWN.alone);
  yield* predictionLines(comparison);
  yield* warningLines(comparison.warnings);
}
