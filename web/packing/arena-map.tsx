import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import uPlot from "uplot";
import type { Palette } from "../traces/palette.js";
import { Plot } from "../traces/plots/plot.js";
import type { Camera } from "../traces/plots/use-gestures.js";
import type { Spot } from "../traces/viewport.js";
import type { Packed } from "./pack-workload.js";
import { boxesIn, bufferNear, paintBuffers } from "./picture.js";

const REACH_PIXELS = 12;
/** A picked buffer's outline is at least this wide and high. */
const LEAST_OUTLINE_PIXELS = 6;

export function ArenaMap(props: {
  packed: Packed;
  camera: Camera;
  steps: Record<"previous" | "next", () => void>;
  passing: readonly number[];
  picked: number | undefined;
  onPick: (index: number | undefined) => void;
}): VNode {
  const { packed, camera, steps, passing, picked, onPick } = props;
  const { buffers, capacity, lowerBoundBytes } = packed;
  const { view } = camera;
  const [size, setSize] = useState({ width: 1, height: 1 });
  const passes = useMemo(() => {
    const flags = new Uint8Array(buffers.ids.length);
    for (const index of passing) flags[index] = 1;
    return flags;
  }, [buffers, passing]);

  const draw = (plot: uPlot, palette: Palette): void => {
    const { ctx, bbox } = plot;
    const pixelRatio = uPlot.pxRatio;
    const { width, height } = bbox;
    const levelOf = (bytes: number): number => Math.max(-height, plot.valToPos(bytes, "y", true) - bbox.top);
    const pen = (colour: string, dash: number[] = []): void => {
      Object.assign(ctx, { strokeStyle: colour, lineWidth: 2 * pixelRatio });
      ctx.setLineDash(dash.map((pixels) => pixels * pixelRatio));
    };
    const rule = (bytes: number): void => ctx.stroke(new Path2D(`M0 ${levelOf(bytes)}H${width}`));

    ctx.translate(bbox.left, bbox.top);
    paintBuffers(ctx, { buffers, view, width, height, passes, palette, pixelRatio });
    if (capacity !== undefined) {
      ctx.fillStyle = `${palette.bad}1f`;
      ctx.fillRect(0, 0, width, levelOf(capacity));
      pen(palette.bad);
      rule(capacity);
    }
    pen(palette.muted, [6, 4]);
    rule(lowerBoundBytes);
    if (picked === undefined) return;
    const { left, top, right, bottom } = boxesIn(buffers, view, bbox)(picked);
    const [across, down] = [right - left, bottom - top].map((pixels) =>
      Math.max(pixels, LEAST_OUTLINE_PIXELS * pixelRatio),
    );
    pen(palette.text);
    ctx.strokeRect((left + right - across) / 2, (top + bottom - down) / 2, across, down);
  };

  const onTap = (spot: Spot): void => {
    const [x, y] = [spot.events * size.width, (1 - spot.bytes) * size.height];
    onPick(bufferNear(buffers.ids.length, boxesIn(buffers, view, size), x, y, REACH_PIXELS));
  };

  return (
    <Plot
      class="arena-map"
      label="Buffers by time and offset. Shift with the left and right arrows picks the previous and next buffer. The arrows alone pan, + and - zoom time, Page Up and Page Down zoom offsets, 0 shows all, and Enter picks the buffer in the middle."
      keysHint="Shift+← → step · arrows pan · + − PgUp PgDn zoom · 0 all"
      keys={{ "Shift+ArrowLeft": steps.previous, "Shift+ArrowRight": steps.next }}
      view={view}
      gestures={{ camera, axes: ["events", "bytes"], takesWheel: true, onTap }}
      draw={draw}
      onSize={setSize}
    />
  );
}
