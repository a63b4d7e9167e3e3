import type { VNode } from "preact";
import { IconButton } from "../ui/icon.js";
import { grouped } from "../ui/numbers.js";
import type { Camera } from "./plots/use-gestures.js";
import type { Stage } from "./stage.js";
import { type Axis, zoomed } from "./viewport.js";

const AXIS_NAMES = { events: "time", bytes: "address" };

/** Buttons that zoom each of `axes`, and one that shows all. They stand in a toolbar. */
export function ZoomButtons({ camera, axes }: { camera: Camera; axes: readonly Axis[] }): VNode {
  const { whole, move } = camera;
  const zoom = (axis: Axis, factor: number) => (): void => move((view) => zoomed(view, whole, axis, factor));
  return (
    <>
      {axes.map((axis) => (
        <div class="zoom">
          <span class="muted">{AXIS_NAMES[axis]}</span>
          <div class="joined">
            <IconButton icon="minus" label={`Zoom out: ${AXIS_NAMES[axis]}`} onClick={zoom(axis, 0.5)} />
            <IconButton icon="plus" label={`Zoom in: ${AXIS_NAMES[axis]}`} onClick={zoom(axis, 2)} />
          </div>
        </div>
      ))}
      <button type="button" onClick={() => move(() => whole)}>
        Show all
      </button>
    </>
  );
}

export function CameraBar({ stage }: { stage: Stage }): VNode {
  const { view, whole } = stage.camera;
  return (
    <div class="toolbar camera">
      <p class="muted">
        <span class="in-sight">
          Events {grouped(Math.floor(view.events.from))} to {grouped(Math.ceil(view.events.to))} of{" "}
          {grouped(whole.events.to)}.
        </span>{" "}
        <span class="hint">
          Drag to pan. The wheel zooms the map, with Shift its addresses. Click a block for its stack.
        </span>
        <span class="touch-hint">Tap a block for its stack. Two fingers zoom and pan.</span>
      </p>
      {stage.site !== undefined && (
        <button type="button" onClick={() => stage.setSite(undefined)}>
          Colour all sites
        </button>
      )}
      <ZoomButtons camera={stage.camera} axes={["events", "bytes"]} />
    </div>
  );
}
