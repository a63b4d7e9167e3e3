import type { VNode } from "preact";
import { IconButton } from "../../ui/icon.js";
import { type Axis, zoomed } from "../viewport.js";
import type { Camera } from "./use-gestures.js";

/** Buttons that zoom each axis that `axes` gives a name, and one that shows all. They stand in a toolbar. */
export function ZoomButtons({ camera, axes }: { camera: Camera; axes: Partial<Record<Axis, string>> }): VNode {
  const { whole, move } = camera;
  const zoom = (axis: Axis, factor: number) => (): void => move((view) => zoomed(view, whole, axis, factor));
  return (
    <>
      {(Object.entries(axes) as [Axis, string][]).map(([axis, name]) => (
        <div class="zoom">
          <span class="muted">{name}</span>
          <div class="joined">
            <IconButton icon="minus" label={`Zoom out: ${name}`} onClick={zoom(axis, 0.5)} />
            <IconButton icon="plus" label={`Zoom in: ${name}`} onClick={zoom(axis, 2)} />
          </div>
        </div>
      ))}
      <button type="button" onClick={() => move(() => whole)}>
        Show all
      </button>
    </>
  );
}
