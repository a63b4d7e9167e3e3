import { formatSize } from "memtwin";
import type { ComponentChildren, VNode } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { Dark } from "../../shell/theme.js";
import { grouped } from "../../ui/numbers.js";
import { type Size, useSize } from "../../ui/use-size.js";
import { type Palette, paletteOf } from "../palette.js";
import type { Viewport } from "../viewport.js";
import { type GestureOptions, useGestures } from "./use-gestures.js";
import { actOnKey, type KeyActions } from "./keys.js";

/** The room for the axes, in CSS pixels. It is fixed, so that plots above each other line up. */
const INSET = { top: 10, right: 28, bottom: 26, left: 70 };
const FONT = '11px -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif';
const BYTE_STEPS = Array.from({ length: 54 }, (_, power) => 2 ** power);
/** 1, 2, 5, 10 and so on, up to the largest time that a workload can have, 2^53. */
const EVENT_STEPS = Array.from({ length: 48 }, (_, at) => [1, 2, 5][at % 3] * 10 ** Math.floor(at / 3));

/** Close up, absolute sizes would all round to the same label. */
function byteLabels(ticks: number[]): string[] {
  const isClose = ticks[0] > 128 * (ticks[1] - ticks[0]);
  return ticks.map((tick, at) => (isClose && at > 0 ? `+${formatSize(tick - ticks[0])}` : formatSize(tick)));
}

/** The least distance between the time axis's labels, in CSS pixels. Longer numbers need more. */
const labelSpace: uPlot.Axis.Space = (_plot, _axis, _from, to) => Math.max(76, 7 * grouped(Math.ceil(to)).length);

function axesOf({ muted, grid }: Palette): uPlot.Axis[] {
  const look = { stroke: muted, font: FONT, gap: 5, ticks: { show: false }, grid: { stroke: grid, width: 1 } };
  return [
    { ...look, size: INSET.bottom, space: labelSpace, incrs: EVENT_STEPS, values: (_, ticks) => ticks.map(grouped) },
    { ...look, size: INSET.left, space: 26, incrs: BYTE_STEPS, values: (_, ticks) => byteLabels(ticks) },
  ];
}

/** Bytes over events, on axes, with the gestures and keys that move the camera. */
export function Plot(props: {
  class: string;
  label: string;
  view: Viewport;
  gestures: GestureOptions;
  keys?: KeyActions;
  /** Names the keys, while the plot has the keyboard's focus. */
  keysHint?: string;
  /** Stands inside the axes. */
  overlay?: ComponentChildren;
  series?: (palette: Palette) => uPlot.Series[];
  data?: number[][];
  /** Draws over the series, clipped to the area inside the axes. */
  draw: (plot: uPlot, palette: Palette) => void;
  onSize: (size: Size) => void;
  children?: ComponentChildren;
}): VNode {
  const holder = useRef<HTMLDivElement>(null);
  const area = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const latest = useRef(props);
  latest.current = props;
  const palette = paletteOf(useContext(Dark));
  const size = useSize(area);
  useGestures(area, props.gestures);

  useLayoutEffect(() => {
    if (size.width === 0) return;
    props.onSize(size);
    const rangeOf = (axis: keyof Viewport) => (): uPlot.Range.MinMax => [
      latest.current.view[axis].from,
      latest.current.view[axis].to,
    ];
    const drawOver = (self: uPlot): void => {
      const { ctx, bbox } = self;
      ctx.save();
      ctx.beginPath();
      ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
      ctx.clip();
      latest.current.draw(self, palette);
      ctx.restore();
    };
    const options: uPlot.Options = {
      width: size.width + INSET.left + INSET.right,
      height: size.height + INSET.top + INSET.bottom,
      padding: [INSET.top, INSET.right, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { time: false, range: rangeOf("events") }, y: { range: rangeOf("bytes") } },
      axes: axesOf(palette),
      series: [{}, ...(props.series?.(palette) ?? [{ paths: () => null, points: { show: false } }])],
      hooks: { draw: [drawOver] },
    };
    const made = (plot.current = new uPlot(options, undefined, holder.current!));
    return () => made.destroy();
  }, [size, palette]);

  // uPlot asks for the ranges again, and redraws, whenever it gets data.
  useLayoutEffect(() => {
    const { events, bytes } = props.view;
    const corners = [events, bytes].map(({ from, to }) => [from, to]);
    plot.current?.setData((props.data ?? corners) as uPlot.AlignedData);
  });

  return (
    <div class={`plot ${props.class}`}>
      <div ref={holder} aria-hidden="true" />
      <div
        class="area"
        ref={area}
        style={{ inset: `${INSET.top}px ${INSET.right}px ${INSET.bottom}px ${INSET.left}px` }}
        tabIndex={0}
        role="application"
        aria-label={props.label}
        onKeyDown={(event) => actOnKey(event, props.gestures, props.keys)}
      >
        {props.overlay}
      </div>
      {props.keysHint && (
        <p class="keys-hint" aria-hidden="true">
          {props.keysHint}
        </p>
      )}
      {props.children}
    </div>
  );
}
