import type { VNode } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { Dark } from "../../shell/theme.js";
import { clamp } from "../../ui/numbers.js";
import { Tooltip } from "../../ui/tooltip.js";
import { useLatest } from "../../worker/use-latest.js";
import { FactList } from "../facts.js";
import type { Palette } from "../palette.js";
import type { Stage } from "../stage.js";
import type { Run } from "../use-run.js";
import { type Axis, eventAt, type Range, shareOf, spanOf, type Spot, valueAt, type Viewport } from "../viewport.js";
import type { Facts } from "../worker/inspect.js";
import { eventSteps } from "./marked-event.js";
import { drawMarkers } from "./markers.js";
import { Plot } from "./plot.js";
import type { Hover } from "./use-gestures.js";
import { fullBytesOf, type MapPick, placeOnMap } from "./use-pick.js";
import { useReveal } from "./use-reveal.js";

const REACH_PIXELS = 3;
const MOST_PIXEL_RATIO = 2;

/** The left, top, width and height of part of the map, on a plot's canvas. */
function boxOf(plot: uPlot, { events, bytes }: Viewport): [number, number, number, number] {
  const [left, right] = [events.from, events.to].map((event) => plot.valToPos(event, "x", true));
  const [top, bottom] = [bytes.to, bytes.from].map((position) => plot.valToPos(position, "y", true));
  return [left, top, right - left, bottom - top];
}

function outline(plot: uPlot, palette: Palette, { startEvent, endEvent, position, bytes }: Facts): void {
  const box = boxOf(plot, {
    events: { from: startEvent, to: endEvent },
    bytes: { from: position, to: position + bytes },
  });
  plot.ctx.strokeStyle = palette.text;
  plot.ctx.lineWidth = 2 * uPlot.pxRatio;
  plot.ctx.setLineDash([]);
  plot.ctx.strokeRect(...box);
}

/** A ring around what is picked, however small that is. It scrolls itself into view when the pick changes. */
function PickRing({ facts, place, view }: { facts: Facts; place: Viewport; view: Viewport }): VNode {
  const ring = useRef<HTMLDivElement>(null);
  useReveal(() => ring.current, facts);
  const [[left, right], [bottom, top]] = (["events", "bytes"] as const).map((axis) =>
    [place[axis].from, place[axis].to].map((value) => 100 * clamp(shareOf(view[axis], value), 0, 1)),
  );
  const style = { left: `${left}%`, width: `${right - left}%`, bottom: `${bottom}%`, height: `${top - bottom}%` };
  return (
    <div
      class="pick-ring"
      ref={ring}
      style={style}
      hidden={right === 0 || left === 100 || top === 0 || bottom === 100}
    />
  );
}

/** The worker paints the map. Until its next picture comes, the last one is moved and stretched into place. */
export function AddressMap({ run, stage, pick }: { run: Run; stage: Stage; pick: MapPick }): VNode {
  const { camera, moment, site } = stage;
  const dark = useContext(Dark);
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [hover, setHover] = useState<Hover>();
  const fullBytes = fullBytesOf(run, stage);
  const { events, bytes: shares } = camera.view;
  const view = { events, bytes: { from: shares.from * fullBytes, to: shares.to * fullBytes } };

  const inputs = [run, camera.view, fullBytes, size, dark, site];
  const painted = useLatest(async () => {
    const request = { view, ...size, pixelRatio: Math.min(devicePixelRatio, MOST_PIXEL_RATIO), dark, site };
    return size.width === 0
      ? undefined
      : { inputs, view, picture: await run.worker.run((tasks) => tasks.paint(request)) };
  }, inputs);
  useEffect(() => () => painted?.picture.close(), [painted]);

  const near = (spot: Spot): Viewport => {
    const around = (axis: Axis, pixels: number): Range => {
      const [middle, reach] = [valueAt(view[axis], spot[axis]), (spanOf(view[axis]) * REACH_PIXELS) / pixels];
      return { from: middle - reach, to: middle + reach };
    };
    return { events: around("events", size.width), bytes: around("bytes", size.height) };
  };
  const hovered = useLatest(
    () => hover && run.worker.run<Facts | undefined>((tasks) => tasks.factsAt(near(hover))),
    [hover],
  );

  const onTap = (spot: Spot): void => {
    setHover(undefined);
    stage.setMoment(eventAt(view, spot, run.eventCount));
    pick.at(near(spot));
  };
  const { first, last } = eventSteps(stage, run.eventCount);
  const keys = {
    "Shift+ArrowLeft": () => pick.step("earlier"),
    "Shift+ArrowRight": () => pick.step("later"),
    "Shift+ArrowUp": () => pick.step("above"),
    "Shift+ArrowDown": () => pick.step("below"),
    Home: () => (pick.clear(), first()),
    End: () => (pick.clear(), last()),
  };

  const draw = (plot: uPlot, palette: Palette): void => {
    // A picture that has been closed has no width.
    if (painted?.picture.width) plot.ctx.drawImage(painted.picture, ...boxOf(plot, painted.view));
    if (hover && hovered) outline(plot, palette, hovered);
    drawMarkers(plot, palette, run, moment);
  };

  const isCurrent = painted?.inputs.every((input, at) => input === inputs[at]);
  return (
    <Plot
      class={`map ${isCurrent ? "painted" : ""}`}
      label="Blocks by address and time. Shift with an arrow picks the block allocated before or after, or the one above or below. Home and End mark the first and last event. The arrows alone pan, + and - zoom time, Page Up and Page Down zoom addresses, 0 shows all, and Enter picks the block in the middle."
      keysHint="Shift+arrows pick a block · arrows pan · + − PgUp PgDn zoom · 0 all"
      keys={keys}
      overlay={
        pick.facts && <PickRing facts={pick.facts} place={placeOnMap(pick.facts, fullBytes)} view={camera.view} />
      }
      view={view}
      gestures={{ camera, axes: ["events", "bytes"], takesWheel: true, onHover: setHover, onTap }}
      draw={draw}
      onSize={setSize}
    >
      {hover && hovered && (
        <Tooltip x={hover.x} y={hover.y}>
          <FactList facts={hovered} eventCount={run.eventCount} />
        </Tooltip>
      )}
    </Plot>
  );
}
