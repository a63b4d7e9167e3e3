import type { Command } from "commander";
import { alignedTo, type Lifetime } from "../../core/lifetimes/lifetime.js";
import { DEFAULT_TIME_MS, pack } from "../../core/packing/pack.js";
import { InputError } from "../../core/support/index.js";
import { layoutCsvLines } from "../../formats/lifetimes/format-lifetimes.js";
import { EXIT } from "../exit.js";
import { aboutFile, refuseOverwriting, requireWritable, writeWhole } from "../files.js";
import { checkHeapRoomFor } from "../heap-guard.js";
import { readLifetimeFile } from "../lifetime-files.js";
import { alignOption, integerOption, parseTime, sizeOption } from "../options.js";
import { packingLines } from "../reports/packing.js";
import { batches, printError, printJson, printLines, printPieces, withLineEnds } from "../terminal.js";

/** Generous, for printing the answer and for the process to end. */
const ENDING_MS = { fixed: 100, perBuffer: 0.004 };
/** For checking a layout and reporting it. */
const HEAP_BYTES_PER_BUFFER = 200;

interface Flags {
  capacity?: number;
  time?: number;
  align?: number;
  device?: number;
  out?: string;
  json?: boolean;
}

function streamNotes(lifetimes: readonly Lifetime[]): string[] {
  if (lifetimes.every(({ stream = 0 }) => stream === 0)) return [];
  return [
    "Buffers of different streams may share bytes in this layout. It is safe only if the streams keep the file's order.",
  ];
}

async function packFile(
  path: string,
  { capacity, time = DEFAULT_TIME_MS, align, device, out, json }: Flags,
): Promise<void> {
  if (out === "-" && json) throw new InputError("--out needs a file name when --json has standard output.");
  if (out !== undefined && out !== "-") {
    refuseOverwriting(out, [path]);
    requireWritable(out);
  }
  const file = await readLifetimeFile(path, { device });
  const { lifetimes, packing } = await aboutFile(path, () => {
    checkHeapRoomFor(HEAP_BYTES_PER_BUFFER * file.lifetimes.length);
    const lifetimes = align === undefined ? file.lifetimes : file.lifetimes.map((each) => alignedTo(align, each));
    // The time is the whole command's, and this clock started with the process.
    const timeMs = Math.max(0, time - performance.now() - ENDING_MS.fixed - ENDING_MS.perBuffer * lifetimes.length);
    return { lifetimes, packing: pack(lifetimes, { capacity, timeMs }) };
  });
  const { offsets, ...totals } = packing;
  const notes = [...file.notes, ...streamNotes(lifetimes)];
  process.exitCode = packing.fits ? EXIT.clean : EXIT.findings;

  const csv = withLineEnds(layoutCsvLines(lifetimes, offsets));
  if (out === "-") {
    await printPieces(csv);
    for (const note of notes) printError(`memtwin: note: ${note}`);
    if (!packing.fits) printError(`memtwin: this layout is over the capacity (${packing.outcome}).`);
    return;
  }
  if (out !== undefined) writeWhole(out, batches(csv));
  if (!json) return printLines(packingLines({ ...file, notes }, packing, capacity));
  const buffers = lifetimes.map(({ id }, at) => ({ id, offset: offsets[at] }));
  await printJson({ ...totals, format: file.format, notes, buffers });
}

export const EXAMPLES = `
  memtwin pack buffers.csv --out offsets.csv
  memtwin pack buffers.csv --capacity 1MiB --time 1m
  memtwin pack snapshot.pickle --align 512 --json`;

export function define(command: Command): void {
  command
    .description("find offsets for buffers with known lifetimes, in the smallest arena or within a capacity")
    .argument(
      "<file>",
      "a CSV of lifetimes, an RMM log, a PyTorch snapshot or profiler trace, or a plan; - for standard input",
    )
    .option(
      "--capacity <size>",
      "stop at a layout within this, or exit with 1 (default: look for the smallest)",
      sizeOption("--capacity"),
    )
    .option("--time <time>", "give the best layout so far by then, reading included (default: 10s)", parseTime)
    .option("--align <size>", "also start each buffer on a multiple of this power of two", alignOption)
    .option(
      "--device <n>",
      "the GPU to take from a snapshot or a plan (default: the busiest)",
      integerOption("--device"),
    )
    .option("--out <file>", "write the buffers and their offsets as CSV; - prints it in place of the report")
    .option("--json", "print the report as JSON, with each offset")
    .action(packFile);
}
