import { type ByteSource, decompressed, peek } from "../../core/io/byte-source.js";
import { textChunksOf } from "../../core/io/text-source.js";
import { alignedTo } from "../../core/lifetimes/lifetime.js";
import { lifetimesReader, planWorkloadReader } from "../../core/lifetimes/plan-lifetimes.js";
import { countedNote, type Workload } from "../../core/lifetimes/workload.js";
import { checkOptions, InputError, quote, requirePowerOfTwo, requireWhole } from "../../core/support/index.js";
import { fileKindOf } from "../file-kind.js";
import { readSnapshot } from "../snapshot/read-snapshot.js";
import { LIFETIME_COLUMNS, lifetimeRowReader } from "./csv-lifetimes.js";
import { isRmmHeader, RMM_COLUMNS, rmmRowReader } from "./rmm-lifetimes.js";
import { snapshotWorkload } from "./snapshot-lifetimes.js";
import { findTable, readTable } from "./table.js";

export interface ReadLifetimesOptions {
  /** The GPU to take from a snapshot or a plan. By default it is the busiest. */
  device?: number;
  /** A power of two. Each buffer gets the least multiple of this and its own alignment. */
  align?: number;
}

/** The buffers of a workload, as `readLifetimes` gives them. */
export interface LifetimeFile extends Workload {
  format: "plan" | "snapshot" | "rmm" | "csv";
}

/** A file's format, and a table's header, must show within so many bytes or characters. */
const HEAD_LENGTH = 2 ** 16;
/** Allows a byte-order mark. A log's prefix, such as "[12:00:00]", must not match. */
const JSON_START = /^(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(?:\{|\[\s*[{\]])/;

function notAWorkload(why: string, line?: number): InputError {
  return new InputError(
    `${why}. Give a plan, a PyTorch snapshot, an RMM log, or a CSV with the header id,lower,upper,size.`,
    { line },
  );
}

async function readEitherTable(source: ByteSource, device: number | undefined): Promise<LifetimeFile> {
  const texts = textChunksOf(source);
  let head = "";
  for (let next; head.length < HEAD_LENGTH && !(next = await texts.next()).done;) head += next.value;
  const start = findTable(head.slice(0, HEAD_LENGTH), [...LIFETIME_COLUMNS, ...RMM_COLUMNS]);
  if (head.trim() === "") throw notAWorkload("The file is empty");
  if (!start) throw notAWorkload(`The file has no header: it starts with ${quote(/.*/.exec(head.trim())![0])}`, 1);
  if (device !== undefined)
    throw new InputError("A device can be chosen only in a snapshot or a plan, and this is CSV.");

  async function* fromHeader(): AsyncGenerator<string> {
    yield head.slice(start!.at);
    yield* texts;
  }
  let format: LifetimeFile["format"] = "csv";
  const { lifetimes, notes } = await readTable(fromHeader(), start, (header) => {
    if (!isRmmHeader(header)) return lifetimeRowReader(header);
    format = "rmm";
    return rmmRowReader(header);
  });
  const linesAbove = head
    .slice(0, start.at)
    .split(/[\r\n]/)
    .filter((line) => /[^\s,;]/.test(line));
  return {
    format,
    lifetimes,
    notes: [...countedNote(linesAbove.length, "line", "Left out: % above the header."), ...notes],
  };
}

export interface Choice extends Pick<ReadLifetimesOptions, "device"> {
  /** Reads all of a plan's allocations, not just one GPU's. An allocator test needs only their sizes and order. */
  wholePlan?: boolean;
}

async function readByContent(head: Uint8Array, all: ByteSource, { device, wholePlan }: Choice): Promise<LifetimeFile> {
  // Dropping zero bytes is enough to read ASCII in UTF-16.
  const start = String.fromCharCode(...head.subarray(0, 1024)).replaceAll("\0", "");
  if (start.startsWith("PK\x03\x04")) throw notAWorkload("This is a zip archive, such as an Excel workbook");
  const kind = await fileKindOf(head);
  if (kind === "layout") throw notAWorkload("This is a checkpoint or a model's config, for memtwin layout");
  const isJson = JSON_START.test(start);
  if (isJson && kind === "plan") {
    const reader = wholePlan ? lifetimesReader() : planWorkloadReader(device);
    for await (const text of textChunksOf(all)) reader.push(text);
    const read = reader.end();
    return { format: "plan", ...(Array.isArray(read) ? { lifetimes: read, notes: [] } : read) };
  }
  if (isJson || kind === "trace") return { format: "snapshot", ...snapshotWorkload(await readSnapshot(all), device) };
  return readEitherTable(all, device);
}

export async function readChosen(source: ByteSource, choice: Choice): Promise<LifetimeFile> {
  const { head, all } = await peek(decompressed(source), HEAD_LENGTH);
  try {
    return await readByContent(head, all, choice);
  } finally {
    // A generator that has not started ignores `return`, and would leave the source open.
    await all.next().catch(() => undefined);
    await all.return(undefined);
  }
}

/** Reads a plan, a PyTorch snapshot, an RMM log or a CSV of lifetimes, gzipped or not. Its content tells which. */
export async function readLifetimes(source: ByteSource, options?: ReadLifetimesOptions): Promise<LifetimeFile> {
  checkOptions("readLifetimes", options, ["device", "align"]);
  const { device, align } = options ?? {};
  if (device !== undefined) requireWhole("The device", device);
  if (align !== undefined) requirePowerOfTwo("The alignment", align);
  const file = await readChosen(source, { device });
  return align === undefined ? file : { ...file, lifetimes: file.lifetimes.map((each) => alignedTo(align, each)) };
}
