import { clamp } from "../../ui/numbers.js";
import type { DrawnLink, LaneOutline } from "../worker/lane-index.js";

export const NAMES_HEIGHT = 29;
export const ROW_HEIGHT = 27;
export const OP_HEIGHT = 21;
const LEAST_LANE_WIDTH = 98;
const MOST_LANE_WIDTH = 300;
const ARROW_LENGTH = 6;
const TRACK_PIXELS = 4;
const LEAST_WIDTH_FOR_SITES = 520;
const SITE_WIDTH = 140;

/**
 * Where things lie in the picture of the lanes. Time runs down, one step to a row, and lane 0 is the host.
 *
 *   line │ host        │ main          │ side
 *    5   │             │ [ record ]────┼╮
 *    6   │             │               │╰▶[ wait ]
 *
 * A link leaves along its first step's row and runs down the gutter beside its second, so it crosses no op.
 */
export class LaneGeometry {
  readonly laneWidth: number;
  readonly opWidth: number;
  readonly width: number;
  /** Of the column of line numbers, and of the one of source lines beside it, which a narrow picture leaves out. */
  readonly numberWidth: number;
  readonly siteWidth: number;
  private readonly margin: number;
  private readonly gutter: number;

  /** `lanes` counts the host's too. */
  constructor({ lastLine, hasSites }: LaneOutline, lanes: number, availableWidth: number) {
    this.numberWidth = 12 + 7 * String(lastLine).length;
    this.siteWidth = hasSites && availableWidth >= LEAST_WIDTH_FOR_SITES ? SITE_WIDTH : 0;
    this.margin = this.numberWidth + this.siteWidth;
    this.laneWidth = clamp(Math.floor((availableWidth - this.margin) / lanes), LEAST_LANE_WIDTH, MOST_LANE_WIDTH);
    this.gutter = this.laneWidth < 150 ? 18 : 30;
    this.opWidth = this.laneWidth - this.gutter;
    this.width = Math.max(availableWidth, this.margin + lanes * this.laneWidth);
  }

  /** The left edge of a lane's ops. */
  left(lane: number): number {
    return this.margin + lane * this.laneWidth + this.gutter / 2;
  }

  /** How far from its second step a link runs down the gutter. */
  private distanceOf(link: DrawnLink): number {
    const nearest = ARROW_LENGTH + 2;
    const tracks = Math.floor((this.gutter - nearest) / TRACK_PIXELS);
    return nearest + (link.track % tracks) * TRACK_PIXELS;
  }

  /** A link's line, its two ends and its middle. `rowMiddle` gives a step's height in the picture. */
  route(link: DrawnLink, rowMiddle: (step: number) => number): Route {
    const { kind, from, to } = link;
    const blocksHost = from === to && kind === "sync";
    const [fromLane, toLane] = [link.fromLane, blocksHost ? 0 : link.toLane];
    const entersLeft = fromLane < toLane || (fromLane === toLane && toLane > 0);
    const inward = entersLeft ? 1 : -1;
    const edge = (lane: number, left: boolean): number => this.left(lane) + (left ? 0 : this.opWidth);
    // An op can be the end of a race and of a wait, so the two keep apart.
    const shift = kind === "race" ? 4 : 0;
    const start = { x: edge(fromLane, fromLane === toLane ? entersLeft : !entersLeft), y: rowMiddle(from) + shift };
    const end = {
      x: blocksHost ? this.left(0) + this.opWidth / 2 : edge(toLane, entersLeft),
      y: rowMiddle(to) + shift,
    };
    if (from === to && !blocksHost) start.y -= 10;
    const turnX = end.x - inward * (kind === "race" ? this.gutter * 0.8 : this.distanceOf(link));
    const arrowBaseX = end.x - inward * ARROW_LENGTH;
    return {
      path: `M${start.x} ${start.y}H${turnX}V${end.y}H${kind === "race" ? end.x : arrowBaseX}`,
      arrowhead: `${end.x},${end.y} ${arrowBaseX},${end.y - 4} ${arrowBaseX},${end.y + 4}`,
      start,
      end,
      turnX,
    };
  }
}

interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Route {
  readonly path: string;
  readonly arrowhead: string;
  readonly start: Point;
  readonly end: Point;
  readonly turnX: number;
}
