import { type Axis, panned, zoomed } from "../viewport.js";
import type { GestureOptions } from "./use-gestures.js";

const PAN_SHARE = 0.2;

const MOVES = new Map<string, [typeof panned | typeof zoomed, Axis, number]>([
  ["ArrowLeft", [panned, "events", -PAN_SHARE]],
  ["ArrowRight", [panned, "events", PAN_SHARE]],
  ["ArrowUp", [panned, "bytes", PAN_SHARE]],
  ["ArrowDown", [panned, "bytes", -PAN_SHARE]],
  ["+", [zoomed, "events", 2]],
  ["=", [zoomed, "events", 2]],
  ["-", [zoomed, "events", 0.5]],
  ["PageUp", [zoomed, "bytes", 2]],
  ["PageDown", [zoomed, "bytes", 0.5]],
]);

/** What a plot does for keys of its own, by names such as `Home` and `Shift+ArrowLeft`. */
export type KeyActions = Readonly<Record<string, (() => void) | undefined>>;

/** All that the pointer can do to a plot, by keys. Enter picks what lies in its middle. */
export function actOnKey(event: KeyboardEvent, { camera, axes, onTap }: GestureOptions, own: KeyActions = {}): void {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const action = own[`${event.shiftKey ? "Shift+" : ""}${event.key}`];
  const [move, axis, amount] = MOVES.get(event.key) ?? [];
  if (action) action();
  else if (move && axes.includes(axis!)) camera.move((view) => move(view, camera.whole, axis!, amount!));
  else if (event.key === "0") camera.move(() => camera.whole);
  else if (event.key === "Enter") onTap?.({ events: 0.5, bytes: 0.5 });
  else return;
  event.preventDefault();
}
