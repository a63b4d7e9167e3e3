// Runs in the worker.
import { type Lifetime, pack, type Packing } from "memtwin";
import { formatLifetimes, type LifetimeFile, readLifetimes } from "memtwin/formats";
import { wholeNumber } from "../ui/numbers.js";
import { aboutFile } from "../worker/about-file.js";
import { typedSize } from "../worker/typed-size.js";
import { type Problem, withFallback } from "../worker/with-fallback.js";
import type { Buffers } from "./buffers.js";
import { DEFAULT_SETTINGS, type PackSettings } from "./settings.js";

/** A search cannot be asked how far it is. So a short one comes first, and its layout is on show during the long one. */
const FIRST_SEARCH_MS = 300;
const SHARED_BY_STREAMS =
  "Buffers of different streams may share bytes in this layout. It is safe only if the streams keep the file's order.";

export interface Packed extends Omit<Packing, "offsets">, Omit<LifetimeFile, "lifetimes">, Problem {
  readonly capacity: number | undefined;
  readonly buffers: Buffers;
  /** What `memtwin pack --out` writes. */
  readonly csv: Blob;
  /** Whether `searchLonger` has time left in which to do better. */
  readonly isProvisional: boolean;
}

let held: { workload: LifetimeFile; capacity: number | undefined; timeMs: number };

function buffersOf(lifetimes: readonly Lifetime[], offsets: readonly number[]): Buffers {
  const column = (valueOf: (each: Lifetime) => number): Float64Array => Float64Array.from(lifetimes, valueOf);
  const first = lifetimes.reduce((least, { start }) => Math.min(least, start), Infinity);
  const last = lifetimes.reduce((most, { start, end = start + 1 }) => Math.max(most, end), -Infinity);
  return {
    ids: lifetimes.map(({ id }) => id!),
    start: column(({ start }) => start),
    end: column(({ end = Infinity }) => end),
    bytes: column(({ bytes }) => bytes),
    offset: Float64Array.from(offsets),
    time: lifetimes.length > 0 ? { from: first, to: last } : { from: 0, to: 1 },
  };
}

function search(mostMs: number): Packed {
  const { workload, capacity, timeMs } = held;
  const { lifetimes, format, notes } = workload;
  const { offsets, ...totals } = pack(lifetimes, { capacity, timeMs: Math.min(timeMs, mostMs) });
  const isSettled = totals.outcome !== (capacity === undefined ? "found" : "not-found");
  return {
    ...totals,
    format,
    notes: lifetimes.some(({ stream }) => stream) ? [...notes, SHARED_BY_STREAMS] : notes,
    capacity,
    buffers: buffersOf(lifetimes, offsets),
    csv: new Blob([formatLifetimes(lifetimes, offsets)], { type: "text/csv" }),
    isProvisional: !isSettled && timeMs > mostMs,
  };
}

async function packWorkload(file: File, settings: PackSettings): Promise<Packed> {
  const capacity = await typedSize("Capacity", settings.capacity);
  const options = { align: await typedSize("Align", settings.align), device: wholeNumber("Device", settings.device) };
  return aboutFile(file.name, async () => {
    held = { workload: await readLifetimes(file, options), capacity, timeMs: Number(settings.time) };
    return search(FIRST_SEARCH_MS);
  });
}

export const packingTasks = {
  packWorkload,
  openWorkload: (file: File, settings: PackSettings): Promise<Packed> =>
    withFallback(
      () => packWorkload(file, settings),
      () => packWorkload(file, { ...DEFAULT_SETTINGS, time: `${FIRST_SEARCH_MS}` }),
    ),
  searchLonger: (): Packed => search(Infinity),
};
