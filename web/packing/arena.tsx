import { formatSize } from "memtwin";
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { ZoomButtons } from "../traces/plots/zoom-buttons.js";
import { placed, showing, spanOf, valueAt, type Viewport } from "../traces/viewport.js";
import { IconButton } from "../ui/icon.js";
import { exactSize, grouped } from "../ui/numbers.js";
import { Card, Legend } from "../ui/parts.js";
import { ArenaMap } from "./arena-map.js";
import { BufferTable } from "./buffer-table.js";
import { type Buffers, buffersMatching, extentOf, lifetimeText } from "./buffers.js";
import type { Packed } from "./pack-workload.js";

const HEADROOM = 1.06;
/** A capacity of more than so many arenas is left out of the picture, which would otherwise be nearly empty. */
const MOST_ARENAS = 3;
/** A buffer that is brought into sight takes at least this share of the picture's width and height. */
const LEAST_SHARE = 1 / 60;

function revealing(view: Viewport, whole: Viewport, part: Viewport): Viewport {
  const enlarged = (["events", "bytes"] as const).reduce((moved, axis) => {
    const span = spanOf(part[axis]) / LEAST_SHARE;
    return span >= spanOf(view[axis]) ? moved : placed(moved, whole, axis, span, valueAt(part[axis], 0.5));
  }, view);
  return showing(enlarged, whole, part);
}

/** The picture of a layout and its table, which share the filter and the picked buffer. */
export function Arena({ packed }: { packed: Packed }): VNode {
  const { buffers, capacity, peakBytes, lowerBoundBytes } = packed;
  const showsCapacity = capacity !== undefined && capacity <= MOST_ARENAS * peakBytes;
  const topBytes = HEADROOM * Math.max(1, peakBytes, showsCapacity ? capacity : 0);
  const whole = { events: buffers.time, bytes: { from: 0, to: topBytes } };
  const [filter, setFilter] = useState("");
  // Both belong to one layout, and lapse with it.
  const [moved, setMoved] = useState<{ buffers: Buffers; view: Viewport }>();
  const [choice, setChoice] = useState<{ buffers: Buffers; index: number | undefined }>();
  const viewOf = (state: typeof moved): Viewport => (state?.buffers === buffers ? state.view : whole);
  const move = (change: (view: Viewport) => Viewport): void =>
    setMoved((old) => ({ buffers, view: change(viewOf(old)) }));
  const picked = choice?.buffers === buffers ? choice.index : undefined;
  const pick = (index: number | undefined): void => setChoice({ buffers, index });
  const passing = useMemo(() => buffersMatching(buffers, filter), [buffers, filter]);

  const reveal = (index: number | undefined): void => {
    pick(index);
    if (index !== undefined) move((view) => revealing(view, whole, extentOf(buffers, index)));
  };
  const steps = {
    previous: () => reveal(passing.findLast((index) => index < (picked ?? 0)) ?? passing.at(-1)),
    next: () => reveal(passing.find((index) => index > (picked ?? -1)) ?? passing.at(0)),
  };
  const camera = { view: viewOf(moved), whole, move };
  const keys: [string, string][] = [["line bound", `Lower bound, ${formatSize(lowerBoundBytes)}`]];
  if (capacity !== undefined) {
    keys.push(["line capacity", `Capacity, ${formatSize(capacity)}${showsCapacity ? "" : ", far above"}`]);
  }

  return (
    <div class="packed-arena">
      <Card
        title="Offsets over time"
        tools={<ZoomButtons camera={camera} axes={{ events: "time", bytes: "offset" }} />}
      >
        <Legend entries={[...keys, ["sites", "Buffers, coloured by size"]]} />
        <ArenaMap packed={packed} camera={camera} steps={steps} passing={passing} picked={picked} onPick={pick} />
        <footer class="picked-buffer">
          <div class="joined">
            <IconButton icon="previous" label="Previous buffer" onClick={steps.previous} />
            <IconButton icon="next" label="Next buffer" onClick={steps.next} />
          </div>
          <p aria-live="polite">
            {picked === undefined ? (
              "Pick a buffer in the picture or the table, or step through them."
            ) : (
              <>
                <b>{buffers.ids[picked]}</b>: {exactSize(buffers.bytes[picked])} at offset{" "}
                {grouped(buffers.offset[picked])}, live from {lifetimeText(buffers, picked)}
              </>
            )}
          </p>
        </footer>
      </Card>
      <BufferTable
        buffers={buffers}
        passing={passing}
        filter={filter}
        onFilter={setFilter}
        picked={picked}
        onPick={reveal}
      />
    </div>
  );
}
