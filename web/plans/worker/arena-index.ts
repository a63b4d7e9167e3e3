import { type ArenaExtent, type ArenaState, arenasAt, type Timeline } from "memtwin";
import type { HeapPiece } from "../../ui/heap-strip.js";
import { grouped } from "../../ui/numbers.js";

/** An arena with more extents than this has its small neighbours joined. A strip has about as many pixels. */
const MOST_EXTENTS = 512;

export interface ShownArena extends Omit<ArenaState, "extents"> {
  readonly freeExtents: number;
  readonly pieces: readonly HeapPiece[];
  /** Whether it has too many extents to send them all at each step. */
  readonly isCrowded: boolean;
}

export interface ShownArenas {
  readonly line: number;
  /** How many hold memory at this step. */
  readonly count: number;
  readonly arenas: readonly ShownArena[];
}

function pieceOf(run: readonly ArenaExtent[]): HeapPiece {
  const [{ offset, lease, changed }] = run;
  const bytes = run.reduce((sum, extent) => sum + extent.bytes, 0);
  if (run.length === 1) return { offset, bytes, name: lease, mark: changed ? "changed" : undefined };
  const free = run.filter((extent) => extent.lease === undefined).length;
  return { offset, bytes, name: `${grouped(run.length)} small extents, ${grouped(free)} of them free` };
}

function piecesOf({ extents, bytes }: ArenaState, joins: boolean): HeapPiece[] {
  const mostJoinedBytes = joins ? (2 * bytes) / MOST_EXTENTS : 0;
  const runs: ArenaExtent[][] = [];
  for (const extent of extents) {
    const run = runs.at(-1);
    const fits = run && extent.offset + extent.bytes - run[0].offset <= mostJoinedBytes;
    if (fits && !extent.changed && !run[0].changed) run.push(extent);
    else runs.push([extent]);
  }
  return runs.map(pieceOf);
}

export class ArenaIndex {
  /** By step: the index of the arena that changed last, or -1. */
  private readonly lastChanged: Int32Array;

  constructor(private readonly timeline: Timeline) {
    const changed = new Int32Array(timeline.steps.length + 1).fill(-1);
    timeline.arenas.forEach(({ fromStep, leases }, index) => {
      changed[fromStep] = index;
      for (const lease of leases) changed[lease.fromStep] = changed[lease.toStep] = index;
    });
    for (let step = 1; step < changed.length; step++) if (changed[step] < 0) changed[step] = changed[step - 1];
    this.lastChanged = changed;
  }

  /** The arena that changed last comes first, so that it is in sight however many there are. */
  at(step: number, most: number, joinsSmall: boolean): ShownArenas {
    const { arenas, steps } = this.timeline;
    const changed = arenas[this.lastChanged[step]];
    const live = arenas.filter(({ fromStep, toStep }) => fromStep <= step && step < toStep);
    const shown = live.includes(changed) ? [changed, ...live.filter((arena) => arena !== changed)] : live;
    return {
      line: steps[step]?.line ?? 1,
      count: live.length,
      arenas: arenasAt({ arenas: shown.slice(0, most) }, step).map((state) => {
        const { extents, ...figures } = state;
        const freeExtents = extents.filter(({ lease }) => lease === undefined).length;
        const isCrowded = extents.length > MOST_EXTENTS;
        return { ...figures, freeExtents, isCrowded, pieces: piecesOf(state, isCrowded && joinsSmall) };
      }),
    };
  }
}
