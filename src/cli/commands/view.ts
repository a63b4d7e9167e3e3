import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import { formatSize, InputError, printable } from "../../core/support/index.js";
import { refuseOverwriting, statsOf, writeWhole } from "../files.js";
import { integerOption, parseBatches, parseTime, sizeOption } from "../options.js";
import { attach } from "../page/attach.js";
import { type Attachment, pageWith } from "../page/attachment.js";
import type { PageSettings } from "../page/settings.js";
import { print, printJson, printPieces } from "../terminal.js";

const PAGE_SIGN = '<meta name="generator" content="memtwin">';
const CONTENTS = {
  plan: "the whole plan",
  trace: "the whole snapshot",
  layout: "the headers and no weights",
  workload: "the whole workload",
  comparison: "both snapshots",
};
const ENDINGS = /(\.(jsonl?|pickle|pkl|safetensors|gguf|csv|tsv|gz))+$/i;

function defaultOut(paths: readonly string[], attachment: Attachment | undefined): string {
  const names = attachment?.kind === "comparison" ? attachment.files : attachment ? [attachment] : [];
  const stem = paths.includes("-") ? "" : names.map(({ name }) => name.replace(ENDINGS, "")).join("-vs-");
  const out = `${stem || "memtwin"}.html`;
  if (statsOf(out)?.isFile() && !readFileSync(out).includes(PAGE_SIGN)) {
    throw new InputError(`${out} exists, and is not a page that memtwin wrote. Name the file to write with --out.`);
  }
  return out;
}

async function view(
  path: string | undefined,
  second: string | undefined,
  flags: PageSettings & { out?: string; json?: boolean },
): Promise<void> {
  const paths = [path, second].filter((each) => each !== undefined);
  const { out: askedOut, json, ...settings } = flags;
  if (path === undefined && Object.keys(settings).length > 0) {
    throw new InputError("These options apply to a file, and none is given.");
  }
  if (askedOut === "-" && json) throw new InputError("--json and --out - both need standard output. Leave one out.");
  refuseOverwriting(askedOut, paths);
  const attachment = path === undefined ? undefined : await attach(paths, settings);
  const pieces = pageWith(attachment);
  const out = askedOut ?? defaultOut(paths, attachment);
  refuseOverwriting(out, paths);
  if (path !== undefined && attachment?.kind === "layout") {
    // A folder or an index stands for further inputs.
    const folder = attachment.isFolder ? path : dirname(path);
    const inputs = attachment.files.map(({ name }) => join(folder, name));
    refuseOverwriting(out, inputs);
  }
  if (out === "-") return printPieces(pieces);

  writeWhole(out, pieces);
  const bytes = pieces.reduce((sum, piece) => sum + Buffer.byteLength(piece), 0);
  if (json) return printJson({ out, kind: attachment?.kind ?? null, bytes });
  const contents = attachment ? `with ${CONTENTS[attachment.kind]} inside` : "the empty playground";
  print(`Wrote ${printable(out)} (${formatSize(bytes)}), ${contents}. Open it in a browser.`);
}

export const EXAMPLES = `
  memtwin view plan.jsonl
  memtwin view snapshot.pickle --config expandable_segments:True --out report.html
  memtwin view models/mamba-130m --align 256
  memtwin view buffers.csv --capacity 1MiB
  memtwin view batch2.pickle batch4.pickle --batches 2,4 --capacity 22GiB
  memtwin view`;

export function define(command: Command): void {
  command
    .description(
      "write one HTML file that shows a plan, a PyTorch snapshot or profiler trace, a checkpoint's layout, a packing, or two snapshots side by side",
    )
    .argument(
      "[file]",
      "the file or model folder, or - for standard input; with none, the page is the empty playground",
    )
    .argument("[other]", "a second snapshot or profiler trace, to compare with the first")
    .option("--out <page>", "the file to write, or - for standard output (default: the input's name with .html, here)")
    .option("--leaks", "for a plan, as in run")
    .option("--capacity <size>", "as in run, replay, compare or pack", sizeOption("--capacity"))
    .option(
      "--config <settings>",
      "for a snapshot: the what-if to show beside it, as in replay; for two, as in compare",
    )
    .option("--device <n>", "for one snapshot or two, as in replay and compare", integerOption("--device"))
    .option("--batches <a,b>", "for two snapshots, as in compare", parseBatches)
    .option("--to <n>", "for two snapshots, as in compare", integerOption("--to", 1))
    .option("--torch <version>", "for one snapshot or two, as in replay and compare")
    .option("--card <size>", "for a snapshot, as in replay", sizeOption("--card"))
    .option("--time <time>", "for a CSV of lifetimes or an RMM log, as in pack", parseTime)
    .option("--align <bytes>", "for a layout or for lifetimes, as in layout and pack", sizeOption("--align"))
    .option("--dtype <dtype>", "for a layout, as in layout")
    .option("--input-dim <n>", "for a layout, as in layout", integerOption("--input-dim", 1))
    .option("--json", "print what was written as JSON")
    .action(view);
}
