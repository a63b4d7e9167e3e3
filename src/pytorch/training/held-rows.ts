import { aboutToUseHeap, entryOf } from "../../core/support/index.js";
import { siteNamer } from "../call-sites.js";
import { NO_STACK } from "../snapshot.js";
import { countWhile, type Program } from "./program.js";

type RowsBySite = Map<string | null, number[]>;

const [ROW_BYTES, SITE_BYTES] = [24, 256];
/** A full queue drops its oldest block straight after it is given a new one. */
const NEXT_EVENTS = 2;

/**
 * A block from before the trace loses its stack when it is freed. If a queue dropped it, it belongs with the block that took
 * its place: the one just before, or one of its size. Else a full queue would seem to be filling.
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

/** The rows that are live just before any of these events, by site. */
export function heldRows(program: Program, samples: readonly number[]): RowsBySite {
  const { startEvent, freedEvent, stack } = program.requests;
  const siteOf = siteNamer(program.snapshot);
  const sites: RowsBySite = new Map();
  const dropped: number[] = [];
  const newSite = (): number[] => {
    aboutToUseHeap(SITE_BYTES);
    return [];
  };
  const [first, last] = [samples[0], samples[samples.length - 1]];
  let next = 0;
  for (let row = 0; row < stack.length; row++) {
    const start = startEvent[row];
    if (start >= last) continue;
    while (start >= samples[next]) next++;
    if (freedEvent[row] < (start < 0 ? first : samples[next])) continue;
    aboutToUseHeap(ROW_BYTES);
    if (start >= 0 || stack[row] !== NO_STACK) entryOf(sites, siteOf(stack[row]) ?? null, newSite).push(row);
    else if (freedEvent[row] < last) dropped.push(row);
  }
  if (dropped.length > 0) adoptDropped(program, sites, dropped, samples);
  return sites;
}
