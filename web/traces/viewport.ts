import { clamp } from "../ui/numbers.js";

export interface Range {
  readonly from: number;
  readonly to: number;
}

/** What the maps show: a range of events across, and of bytes upward. */
export interface Viewport {
  readonly events: Range;
  readonly bytes: Range;
}

export type Axis = keyof Viewport;

/** A place in a picture, as shares of its width from the left and of its height from the bottom. */
export interface Spot {
  readonly events: number;
  readonly bytes: number;
}

const AXES = ["events", "bytes"] as const;
/** How many times as wide and as high as a block the view is that zooms to it. */
const FRAMED_SPANS = { events: 2, bytes: 8 };
/** The closest zoom: in events, and as a share of the map's height. */
const LEAST_SPAN = { events: 16, bytes: 2 ** -24 };

export const spanOf = ({ from, to }: Range): number => to - from;
export const valueAt = (range: Range, share: number): number => range.from + share * spanOf(range);
export const shareOf = (range: Range, value: number): number => (value - range.from) / spanOf(range);

/** The event that lies under a spot, out of `eventCount`. */
export function eventAt({ events }: Viewport, spot: Spot, eventCount: number): number {
  return clamp(Math.floor(valueAt(events, spot.events)), 0, eventCount - 1);
}

/** The view with `span` on one axis and `value` at `share` of it, as nearly as `whole` allows. */
export function placed(
  view: Viewport,
  whole: Viewport,
  axis: Axis,
  span: number,
  value: number,
  share = 0.5,
): Viewport {
  const allowed = Math.min(Math.max(span, LEAST_SPAN[axis]), spanOf(whole[axis]));
  const from = clamp(value - share * allowed, whole[axis].from, whole[axis].to - allowed);
  return { ...view, [axis]: { from, to: from + allowed } };
}

/** Magnifies by `factor` about the point at `share` of the picture. */
export function zoomed(view: Viewport, whole: Viewport, axis: Axis, factor: number, share = 0.5): Viewport {
  return placed(view, whole, axis, spanOf(view[axis]) / factor, valueAt(view[axis], share), share);
}

/** Moves along an axis by a share of what is in sight. */
export function panned(view: Viewport, whole: Viewport, axis: Axis, share: number): Viewport {
  return placed(view, whole, axis, spanOf(view[axis]), valueAt(view[axis], share), 0);
}

/** The view, moved without zooming on each axis on which the middle of `part` is out of sight. */
export function showing(view: Viewport, whole: Viewport, part: Partial<Viewport>): Viewport {
  return AXES.reduce((moved, axis) => {
    const middle = valueAt(part[axis] ?? view[axis], 0.5);
    const isInSight = view[axis].from <= middle && middle <= view[axis].to;
    return isInSight ? moved : placed(moved, whole, axis, spanOf(view[axis]), middle);
  }, view);
}

/** The view that has `part` in its middle, with some of what lies around it. */
export function framing(whole: Viewport, part: Viewport): Viewport {
  return AXES.reduce(
    (view, axis) => placed(view, whole, axis, FRAMED_SPANS[axis] * spanOf(part[axis]), valueAt(part[axis], 0.5)),
    whole,
  );
}
