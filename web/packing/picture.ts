// Where the buffers of a layout lie in its picture, and how they are painted there.
import { type Palette, siteColour } from "../traces/palette.js";
import { spanOf, type Viewport } from "../traces/viewport.js";
import type { Size } from "../ui/use-size.js";
import type { Buffers } from "./buffers.js";

/** Up to so many buffers, each gets at least a pixel. Past that, a buffer shows only if it covers a pixel's middle. */
const MOST_ENLARGED = 5000;
/** The next colour of the palette is too like the red of the capacity. */
const COLOURS = 5;
const GAP_FROM_PIXELS = 5;
const LABEL = { fontPixels: 11, leastWidth: 44, leastHeight: 13, inset: 4 };

/** In pixels from the picture's top left corner. */
export interface Box {
  readonly left: number;
  readonly top: number;
  readonly right: number;
  readonly bottom: number;
}

/** Gives the box of a buffer. `view` is in the file's time and in bytes. */
export function boxesIn(buffers: Buffers, view: Viewport, { width, height }: Size): (index: number) => Box {
  const { start, end, offset, bytes, time } = buffers;
  const [across, up] = [width / spanOf(view.events), height / spanOf(view.bytes)];
  return (index) => ({
    left: (start[index] - view.events.from) * across,
    right: (Math.min(end[index], time.to) - view.events.from) * across,
    top: (view.bytes.to - offset[index] - bytes[index]) * up,
    bottom: (view.bytes.to - offset[index]) * up,
  });
}

/** The buffer that is nearest to a point, if any is within reach. */
export function bufferNear(
  count: number,
  boxOf: (index: number) => Box,
  x: number,
  y: number,
  reach: number,
): number | undefined {
  let nearest: number | undefined;
  for (let index = 0; index < count; index++) {
    const { left, top, right, bottom } = boxOf(index);
    const distance = Math.max(left - x, x - right, top - y, y - bottom);
    if (distance < reach) [nearest, reach] = [index, distance];
  }
  return nearest;
}

export interface Painting extends Size {
  readonly buffers: Buffers;
  readonly view: Viewport;
  /** For each buffer, whether it passes the filter. */
  readonly passes: Uint8Array;
  readonly palette: Palette;
  readonly pixelRatio: number;
}

/** No two buffers overlap, so however many there are, it fills little more than the picture's area. */
export function paintBuffers(ctx: CanvasRenderingContext2D, painting: Painting): void {
  const { buffers, view, width, height, passes, palette, pixelRatio } = painting;
  const { ids, bytes } = buffers;
  const boxOf = boxesIn(buffers, view, painting);
  const byColour = new Map([palette.faded, ...palette.blocks].map((colour) => [colour, [] as number[]]));
  let inSight = 0;
  for (let index = 0; index < ids.length; index++) {
    const { left, top, right, bottom } = boxOf(index);
    if (right <= 0 || left >= width || bottom <= 0 || top >= height || bytes[index] === 0) continue;
    byColour
      .get(passes[index] ? siteColour(palette, Math.floor(Math.log2(bytes[index])) % COLOURS) : palette.faded)!
      .push(index);
    inSight++;
  }

  function fill(index: number, leastPixels: number): void {
    const box = boxOf(index);
    const [left, top] = [Math.round(Math.max(box.left, 0)), Math.round(Math.max(box.top, 0))];
    const across = Math.max(leastPixels, Math.round(Math.min(box.right, width)) - left);
    const down = Math.max(leastPixels, Math.round(Math.min(box.bottom, height)) - top);
    if (across === 0 || down === 0) return;
    const gap = (pixels: number): number => (pixels >= GAP_FROM_PIXELS * pixelRatio ? pixelRatio : 0);
    ctx.fillRect(left, top, across - gap(across), down - gap(down));
    if (!passes[index] || across < LABEL.leastWidth * pixelRatio || down < LABEL.leastHeight * pixelRatio) return;
    ctx.save();
    ctx.fillStyle = palette.text;
    ctx.fillText(
      fitted(ctx, ids[index], across - 2 * LABEL.inset * pixelRatio),
      left + LABEL.inset * pixelRatio,
      top + down / 2,
    );
    ctx.restore();
  }

  Object.assign(ctx, {
    font: `${LABEL.fontPixels * pixelRatio}px sans-serif`,
    textAlign: "left",
    textBaseline: "middle",
  });
  // What the filter finds is painted last, and is enlarged even in a crowd.
  for (const [colour, indices] of byColour) {
    ctx.fillStyle = `rgb(${colour.join(" ")})`;
    const crowd = colour === palette.faded ? inSight : inSight - byColour.get(palette.faded)!.length;
    for (const index of indices) fill(index, crowd <= MOST_ENLARGED ? pixelRatio : 0);
  }
}

/** A name's end says most about it, so its start is cut. */
function fitted(ctx: CanvasRenderingContext2D, name: string, width: number): string {
  const share = width / ctx.measureText(name).width;
  return share >= 1 ? name : `…${name.slice(name.length - Math.max(0, Math.floor(share * name.length) - 2))}`;
}
