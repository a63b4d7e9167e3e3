import { aboutToUseHeap, count, entryOf } from "../../core/support/index.js";
import { siteNamer } from "../call-sites.js";
import { NO_STACK } from "../snapshot.js";
import { countWhile, type Program } from "./program.js";

type RowsBySite = Map<string | null, number[]>;

const MOST_SITES = 2048;
const [ROW_BYTES, SITE_BYTES] = [48, 256];
/** A full queue drops its oldest block straight after it is given a new one. */
const NEXT_EVENTS = 2;

/**
 * Assigns a site to each block that predates the trace and is freed in it, since such a block has no stack. If a
 * bounded queue dropped it, it belongs to the site of its replacement: the block allocated just before the free, or
 * else a block of the same size. Otherwise a queue that is already full would seem to be growing.
 */
function adoptDropped(
  { requests }: Program,
  sites: RowsBySite,
  dropped: readonly number[],
  samples: readonly number[],
): void {
  const { startEvent, freedEvent, requestedBytes } = requests;
  const [byEvent, bySize] = [new Map<number, number[]>(), new Map<number, number[]>()];
  for (const rows of sites.values()) {
    for (const row of rows) {
      const next = countWhile(samples, (event) => event <= startEvent[row]);
      if (next === 0 || freedEvent[row] < (samples.at(next + 1) ?? 0)) continue;
      aboutToUseHeap(SITE_BYTES);
      for (let later = 1; later <= NEXT_EVENTS; later++) byEvent.set(startEvent[row] + later, rows);
      if (next + 1 < samples.length) bySize.set(requestedBytes[row], rows);
    }
  }
  for (const row of dropped)
    (byEvent.get(freedEvent[row]) ?? bySize.get(requestedBytes[row]) ?? sites.get(null))?.push(row);
}

/** The rows that are live just before any of these events, apart from those that were there before the trace. */
function rowsLiveAt({ requests: { startEvent, freedEvent } }: Program, samples: readonly number[]): number[] {
  const rows: number[] = [];
  let row = 0;
  for (let at = 0; at < samples.length; at++) {
    const sample = samples[at];
    const before = rows.length;
    for (; row < startEvent.length && startEvent[row] < sample; row++) {
      if (freedEvent[row] >= sample && startEvent[row] >= 0) rows.push(row);
    }
    aboutToUseHeap(ROW_BYTES * (rows.length - before));
  }
  return rows;
}

/** Judging a site is slow, so beyond `MOST_SITES` the sites with the fewest blocks are merged into one. */
function pooled(sites: RowsBySite): RowsBySite {
  if (sites.size <= MOST_SITES) return sites;
  const sorted = [...sites].sort((one, other) => other[1].length - one[1].length);
  const rest = sorted.splice(MOST_SITES);
  return new Map([...sorted, [`(${count(rest.length, "other site")})`, rest.flatMap(([, rows]) => rows)]]);
}

/** The rows that are live just before any of these events, by site. */
export function heldRows(program: Program, samples: readonly number[]): RowsBySite {
  const { freedEvent, stack, first } = program.requests;
  const old = first.filter((row) => freedEvent[row] >= samples[0]);
  const rows = [...old.filter((row) => stack[row] !== NO_STACK), ...rowsLiveAt(program, samples)];
  const isNamed = rows.some((row) => stack[row] !== NO_STACK);
  const sites: RowsBySite = new Map(isNamed ? [] : [[null, rows]]);
  const siteOf = siteNamer(program.snapshot);
  const newSite = (): number[] => {
    aboutToUseHeap(SITE_BYTES);
    return [];
  };
  for (const row of isNamed ? rows : []) entryOf(sites, siteOf(stack[row]) ?? null, newSite).push(row);
  const dropped = old.filter((row) => stack[row] === NO_STACK && freedEvent[row] < samples[samples.length - 1]);
  if (dropped.length > 0) adoptDropped(program, sites, dropped, samples);
  return pooled(sites);
}
