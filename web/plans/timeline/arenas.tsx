import { formatSize } from "memtwin";
import type { VNode } from "preact";
import { useCallback, useMemo, useState } from "preact/hooks";
import { describe } from "../../ui/heap-pieces.js";
import { HeapStrip } from "../../ui/heap-strip.js";
import { grouped, plural } from "../../ui/numbers.js";
import { Card, CheckField, Legend } from "../../ui/parts.js";
import { type Run, useAnswer } from "../use-check.js";
import type { ShownArena } from "../worker/arena-index.js";

const FIRST_SHOWN = 4;
const MORE_SHOWN = 20;
const MOST_CHANGES_NAMED = 3;

const KEY = [
  ["used", "leased"],
  ["free", "free"],
  ["changed", "changed by this op"],
] as const;

const HOLDS = { parent: "blocks", addresses: "mappings" };

function describeRoom({ bytes, freeBytes, freeExtents, largestFreeExtent }: ShownArena): string {
  if (freeExtents === 0) return `all ${formatSize(bytes)} in use`;
  const largest = freeExtents > 1 ? `; the largest is ${formatSize(largestFreeExtent)}` : "";
  return `${formatSize(freeBytes)} of ${formatSize(bytes)} free, in ${plural(freeExtents, "extent")}${largest}`;
}

/** In a crowded arena, what the op changed is too narrow to bear its name or to be picked. */
function describeChanges({ pieces }: ShownArena): string {
  const changed = pieces.filter(({ mark }) => mark === "changed");
  const more = changed.length > MOST_CHANGES_NAMED ? [`${grouped(changed.length - MOST_CHANGES_NAMED)} more`] : [];
  return [...changed.slice(0, MOST_CHANGES_NAMED).map(describe), ...more].join("; ") || "nothing";
}

function Arena(arena: ShownArena): VNode {
  const { name, kind, bytes, pieces } = arena;
  return (
    <div class="arena">
      <p>
        <b>{name}</b>
        <span class="muted">
          {kind && `${HOLDS[kind]}: `}
          {describeRoom(arena)}
        </span>
      </p>
      <HeapStrip shareOf={useCallback((offset) => offset / bytes, [bytes])} pieces={pieces} />
      {arena.isCrowded && <div class="changes muted">Changed by this op: {describeChanges(arena)}</div>}
    </div>
  );
}

export function Arenas({ run, step }: { run: Run; step: number }): VNode {
  const [most, setMost] = useState(FIRST_SHOWN);
  const [joinsSmall, setJoinsSmall] = useState(true);
  const shown = useAnswer(run, (tasks) => tasks.planArenas(step, most, joinsSmall), [step, most, joinsSmall]);
  const strips = useMemo(() => shown?.arenas.map((arena) => <Arena {...arena} />), [shown]);
  const rest = shown ? shown.count - shown.arenas.length : 0;
  return (
    <Card title={`Arenas after line ${shown?.line ?? 1}`} class="arenas" tools={<Legend entries={KEY} />}>
      <div class="body stack scrolls">
        {shown?.count === 0 && <p class="muted">No arena holds memory here.</p>}
        {strips}
        {shown?.arenas.some(({ isCrowded }) => isCrowded) && (
          <CheckField label="Join small extents" checked={joinsSmall} onChange={setJoinsSmall} />
        )}
        {rest > 0 && (
          <p>
            <button type="button" onClick={() => setMost(most + MORE_SHOWN)}>
              Show more ({grouped(rest)} left)
            </button>
          </p>
        )}
      </div>
    </Card>
  );
}
