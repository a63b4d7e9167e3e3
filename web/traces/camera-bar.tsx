import type { VNode } from "preact";
import { grouped } from "../ui/numbers.js";
import { ZoomButtons } from "./plots/zoom-buttons.js";
import type { Stage } from "./stage.js";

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
      <ZoomButtons camera={stage.camera} axes={{ events: "time", bytes: "address" }} />
    </div>
  );
}
