import { formatSize } from "memtwin";
import type { VNode } from "preact";
import { useCallback, useMemo, useState } from "preact/hooks";
import { HeapStrip } from "../../ui/heap-strip.js";
import { grouped, plural } from "../../ui/numbers.js";
import { Card, Legend } from "../../ui/parts.js";
import { type Run, useAnswer } from "../use-check.js";
import type { ShownArena } from "../worker/arena-index.js";

const FIRST_SHOWN = 4;
const MORE_SHOWN = 20;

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
    </div>
  );
}

export function Arenas({ run, step }: { run: Run; step: number }): VNode {
  const [most, setMost] = useState(FIRST_SHOWN);
  const shown = useAnswer(run, (tasks) => tasks.planArenas(step, most), [step, most]);
  const strips = useMemo(() => shown?.arenas.map((arena) => <Arena {...arena} />), [shown]);
  const rest = shown ? shown.count - shown.arenas.length : 0;
  return (
    <Card title={`Arenas after line ${shown?.line ?? 1}`} class="arenas" tools={<Legend entries={KEY} />}>
      <div class="body stack scrolls">
        {shown?.count === 0 && <p class="muted">No arena holds memory here.</p>}
        {strips}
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
