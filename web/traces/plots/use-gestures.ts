import type { RefObject } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { type Axis, panned, type Spot, type Viewport, zoomed } from "../viewport.js";

const WHEEL_PIXELS_TO_DOUBLE = 240;
const PIXELS_IN_WHEEL_LINE = 32;
/** A pointer that moves less than this while it is down taps, and does not drag. */
const TAP_SLOP_PIXELS = 8;
/** Two fingers that are closer than this on an axis do not zoom it, since the least tremble would count for much. */
const LEAST_PINCH_SHARE = 0.1;

/** The viewport that all pictures of a trace share. */
export interface Camera {
  readonly view: Viewport;
  readonly whole: Viewport;
  move(change: (view: Viewport) => Viewport): void;
}

/** A spot, and where it is in the window. */
export interface Hover extends Spot {
  readonly x: number;
  readonly y: number;
}

export interface GestureOptions {
  readonly camera: Camera;
  readonly axes: readonly Axis[];
  /** Whether the plain wheel zooms. If not it scrolls the page, and zooming takes Ctrl. */
  readonly takesWheel: boolean;
  onHover?(spot: Hover | undefined): void;
  onTap?(spot: Spot): void;
}

/**
 * Drag to pan, pinch or turn the wheel to zoom. With Shift, the wheel zooms the bytes. One finger that moves up or down
 * is left to scroll the page, so it takes two to pan the bytes.
 */
export function useGestures(target: RefObject<HTMLElement | null>, options: GestureOptions): void {
  const latest = useRef(options);
  latest.current = options;

  useEffect(() => {
    const element = target.current!;
    const pointers = new Map<number, Spot>();
    let tapStart: PointerEvent | undefined;
    const spotOf = ({ clientX, clientY }: MouseEvent): Spot => {
      const { left, bottom, width, height } = element.getBoundingClientRect();
      return { events: (clientX - left) / width, bytes: (bottom - clientY) / height };
    };

    const onDown = (event: PointerEvent): void => {
      if (event.button !== 0) return;
      element.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, spotOf(event));
      tapStart = pointers.size === 1 ? event : undefined;
    };

    const onMove = (event: PointerEvent): void => {
      const { camera, axes, onHover } = latest.current;
      const [before, now] = [pointers.get(event.pointerId), spotOf(event)];
      if (!before) return onHover?.({ ...now, x: event.x, y: event.y });
      if (tapStart && Math.hypot(event.x - tapStart.x, event.y - tapStart.y) < TAP_SLOP_PIXELS) return;
      tapStart = undefined;
      onHover?.(undefined);
      pointers.set(event.pointerId, now);
      const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
      for (const axis of axes) {
        if (!other) {
          camera.move((view) => panned(view, camera.whole, axis, before[axis] - now[axis]));
          continue;
        }
        const [was, is] = [before, now].map((spot) => Math.max(Math.abs(spot[axis] - other[axis]), LEAST_PINCH_SHARE));
        const halfMove = (before[axis] - now[axis]) / 2;
        camera.move((view) =>
          was === is
            ? panned(view, camera.whole, axis, halfMove)
            : zoomed(view, camera.whole, axis, is / was, other[axis]),
        );
      }
    };

    const onUp = (event: PointerEvent): void => void pointers.delete(event.pointerId);

    // A tap counts at its click. Any sooner, and the click could land on whatever the tap has opened.
    const onClick = (): void => {
      if (tapStart) latest.current.onTap?.(spotOf(tapStart));
      tapStart = undefined;
    };

    const onWheel = (event: WheelEvent): void => {
      const { camera, axes, takesWheel } = latest.current;
      if (!takesWheel && !event.ctrlKey) return;
      event.preventDefault();
      latest.current.onHover?.(undefined);
      const unit = event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : PIXELS_IN_WHEEL_LINE;
      const [across, down] = [event.deltaX * unit, event.deltaY * unit];
      if (!event.shiftKey && Math.abs(across) > Math.abs(down)) {
        return camera.move((view) => panned(view, camera.whole, "events", across / element.clientWidth));
      }
      const axis = event.shiftKey && axes.includes("bytes") ? "bytes" : "events";
      // With Shift held, some systems report the wheel as sideways.
      const factor = 2 ** (-(down || across) / WHEEL_PIXELS_TO_DOUBLE);
      const share = spotOf(event)[axis];
      camera.move((view) => zoomed(view, camera.whole, axis, factor, share));
    };

    const listening = new AbortController();
    const { signal } = listening;
    element.addEventListener("pointerdown", onDown, { signal });
    element.addEventListener("pointermove", onMove, { signal });
    element.addEventListener("pointerup", onUp, { signal });
    element.addEventListener("pointercancel", onUp, { signal });
    element.addEventListener("click", onClick, { signal });
    element.addEventListener("pointerleave", () => latest.current.onHover?.(undefined), { signal });
    element.addEventListener("wheel", onWheel, { signal, passive: false });
    return () => listening.abort();
  }, []);
}
