import type { Lifetime } from "../../core/lifetimes/lifetime.js";
import { InputError } from "../../core/support/index.js";

function cellOf(text: string): string {
  return /^\s|[",\r\n]|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** The buffers with their offsets, in minimalloc's columns. A buffer that is never freed ends after all the others. */
export function* layoutCsvLines(lifetimes: readonly Lifetime[], offsets: readonly number[]): Generator<string> {
  const never = lifetimes.reduce((latest, { start, end = start }) => Math.max(latest, end + 1), -Infinity);
  const hasAlignment = lifetimes.some(({ align = 1 }) => align !== 1);
  const hasStreams = lifetimes.some(({ stream = 0 }) => stream !== 0);
  const row = (always: unknown[], align: unknown, stream: unknown, offset: unknown): string =>
    [...always, ...(hasAlignment ? [align] : []), ...(hasStreams ? [stream] : []), offset].join(",");
  yield row(["id", "lower", "upper", "size"], "alignment", "stream", "offset");
  for (const [at, { id = `${at}`, start, end = never, bytes, align = 1, stream = 0 }] of lifetimes.entries()) {
    yield row([cellOf(id), start, end, bytes], align, stream, offsets[at]);
  }
}

/** The CSV that `memtwin pack --out` writes. A buffer with no `id` is named by its index. */
export function formatLifetimes(lifetimes: readonly Lifetime[], offsets: readonly number[]): string {
  if (!Array.isArray(lifetimes) || !Array.isArray(offsets) || lifetimes.length !== offsets.length) {
    throw new InputError("formatLifetimes takes a list of buffers, and a list with an offset for each.");
  }
  return `${[...layoutCsvLines(lifetimes, offsets)].join("\n")}\n`;
}
