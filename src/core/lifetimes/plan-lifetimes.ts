import { PlanReader } from "../plan/reader.js";
import { entryOf, InputError, quote } from "../support/index.js";
import type { Lifetime } from "./lifetime.js";
import { type Place, type PlanBuffer, PlanBuffers } from "./plan-buffers.js";
import { countedNote, numberRepeatedIds, type OpenLifetime, streamNumbering, type Workload } from "./workload.js";

const NOTHING_TO_TAKE = "The plan has no alloc or reserve to take lifetimes from.";

function readerOf<Result>(finish: (buffers: PlanBuffers) => Result): PlanReader<Result> {
  const buffers = new PlanBuffers();
  return new PlanReader({ header() {}, op: (op, line) => buffers.apply(op, line), end: () => finish(buffers) });
}

/** Whether a buffer has leases or blocks in it, which are then counted in its place. */
function isDivided({ parts, mappedInto }: PlanBuffer): boolean {
  return parts !== undefined || mappedInto?.some((addresses) => addresses.parts) === true;
}

const isInnermost = (buffer: PlanBuffer): boolean =>
  buffer.sort === "memory" && !buffer.isRefused && !isDivided(buffer);

function lifetimesOf(buffers: readonly PlanBuffer[]): Lifetime[] {
  const numberOf = streamNumbering();
  const lifetimes = buffers.map(({ name, bytes, start, end, align, stream }) => {
    const lifetime: OpenLifetime = { id: name, bytes, start, stream: numberOf(stream) };
    if (end !== undefined) lifetime.end = end;
    if (align !== undefined) lifetime.align = align;
    return lifetime;
  });
  return numberRepeatedIds(lifetimes);
}

/** A reader that gives the lifetimes of a plan's allocations, leases and blocks, wherever they lie. Lines are time. */
export function lifetimesReader(): PlanReader<Lifetime[]> {
  return readerOf(({ all }) => {
    const buffers = all.filter(isInnermost);
    if (buffers.length === 0) throw new InputError(NOTHING_TO_TAKE);
    return lifetimesOf(buffers);
  });
}

/** The GPU that was asked for, or else the busiest. A plan with nothing on any GPU is about its host memory. */
function choosePlace(byPlace: Map<Place, PlanBuffer[]>, device: number | undefined): Place {
  const gpus = [...byPlace.keys()].filter((place) => place !== "host").sort((a, b) => a - b);
  if (device === undefined) {
    return gpus.toSorted((a, b) => byPlace.get(b)!.length - byPlace.get(a)!.length)[0] ?? "host";
  }
  if (byPlace.has(device)) return device;
  const others = gpus.length > 0 ? ` It has: ${gpus.join(", ")}.` : "";
  throw new InputError(`The plan holds nothing for device ${device}.${others}`);
}

function workloadOf({ all, unbound }: PlanBuffers, device: number | undefined): Workload {
  if (unbound) throw new InputError(`No earlier line makes a buffer ${quote(unbound.name)}.`, { line: unbound.line });
  const byPlace = new Map<Place, PlanBuffer[]>();
  for (const buffer of all) {
    if (isInnermost(buffer) && !buffer.isForeign) entryOf(byPlace, buffer.place, () => []).push(buffer);
  }
  if (byPlace.size === 0) {
    const hasMemory = all.some(({ sort }) => sort === "memory");
    throw new InputError(hasMemory ? "All of the plan's memory is foreign, or was refused." : NOTHING_TO_TAKE);
  }
  const place = choosePlace(byPlace, device);
  const taken = byPlace.get(place)!;

  const note = (buffers: PlanBuffer[], isMeant: (buffer: PlanBuffer) => unknown, sentence: string): string[] =>
    countedNote(buffers.filter(isMeant).length, "buffer", sentence);
  const elsewhere = [...byPlace].filter(([other]) => other !== place);
  const notes = [
    ...(place === "host" ? ["The plan has no device memory, so these are its buffers in host memory."] : []),
    ...elsewhere.flatMap(([other, { length }]) =>
      countedNote(length, "buffer", `Left out: % ${other === "host" ? "in host memory" : `on device ${other}`}.`),
    ),
    ...note(
      all,
      (each) => each.sort === "memory" && isDivided(each),
      "Left out: % whose leases or blocks count instead.",
    ),
    ...note(all, (each) => each.isForeign && isInnermost(each), "Left out: % of foreign memory."),
    ...note(all, (each) => each.isRefused, "Left out: % that the program was refused."),
    ...note(taken, (each) => each.isReplaced, "Ended where the name is bound again, with no free: %."),
    ...note(
      taken,
      (each) => each.isFreedWhenIdle,
      "Ended at a free with whenIdle, though work may still be pending: %.",
    ),
    ...note(
      taken,
      (each) => each.isInGraph,
      "Live only where a graph is built, though its launches use them again: %.",
    ),
  ];
  return { lifetimes: lifetimesOf(taken), notes };
}

/** A reader that gives what one heap would have to serve: the buffers of one GPU. */
export function planWorkloadReader(device?: number): PlanReader<Workload> {
  return readerOf((buffers) => workloadOf(buffers, device));
}
