import type { ComponentChildren, RefObject, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon, type IconName } from "./icon.js";
import { clamp } from "./numbers.js";

const POINTER_GAP_PIXELS = 14;
const ANCHOR_GAP_PIXELS = 6;
const EDGE_PIXELS = 8;

/** Puts a note under the stretch of the window from `top` to `bottom`, or over it if there is no room below. */
function place({ offsetWidth, offsetHeight, style }: HTMLElement, left: number, top: number, bottom: number): void {
  const fitsBelow = bottom + offsetHeight < innerHeight;
  style.left = `${clamp(left, EDGE_PIXELS, document.body.clientWidth - offsetWidth - EDGE_PIXELS)}px`;
  style.top = `${fitsBelow ? bottom : Math.max(EDGE_PIXELS, top - offsetHeight)}px`;
}

/** A note beside a point of the window, on whichever side has room. */
export function Tooltip({ x, y, children }: { x: number; y: number; children: ComponentChildren }): VNode {
  const note = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => place(note.current!, x + POINTER_GAP_PIXELS, y - POINTER_GAP_PIXELS, y + POINTER_GAP_PIXELS));
  return (
    <div class="tooltip" role="tooltip" ref={note}>
      {children}
    </div>
  );
}

/**
 * A note for the eye and the finger that stays by the focused `anchor` as the page scrolls. Pressing it leaves the
 * focus where it is. Screen readers skip it, so the anchor must tell them the same.
 */
export function Readout(props: { anchor: RefObject<HTMLElement | null>; children: ComponentChildren }): VNode {
  const note = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const follow = (): void => {
      const { left, width, top, bottom } = props.anchor.current!.getBoundingClientRect();
      const centred = left + (width - note.current!.offsetWidth) / 2;
      place(note.current!, centred, top - ANCHOR_GAP_PIXELS, bottom + ANCHOR_GAP_PIXELS);
    };
    follow();
    addEventListener("scroll", follow, { capture: true });
    return () => removeEventListener("scroll", follow, { capture: true });
  });
  return (
    <div class="tooltip readout" aria-hidden="true" ref={note} onMouseDown={(event) => event.preventDefault()}>
      {props.children}
    </div>
  );
}

/** Tab passes over it: the readout's anchor has keys that do the same. */
export const ReadoutButton = ({ icon, onClick }: { icon: IconName; onClick: () => void }): VNode => (
  <button type="button" class={`square ${icon}`} tabIndex={-1} onClick={onClick}>
    <Icon name={icon} />
  </button>
);
