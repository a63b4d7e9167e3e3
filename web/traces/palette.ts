import type { Rgb } from "./worker/slivers.js";

/** The colours of what is drawn on a canvas. The legends' swatches in traces.css must match them. */
export interface Palette {
  readonly text: string;
  readonly muted: string;
  readonly grid: string;
  readonly reserved: string;
  readonly allocated: string;
  readonly requested: string;
  readonly segment: string;
  readonly hatch: string;
  readonly bad: string;
  readonly faded: Rgb;
  /** The blocks of one call site all have the same colour. */
  readonly blocks: readonly Rgb[];
}

const LIGHT: Palette = {
  text: "#1b1f2b",
  muted: "#596074",
  grid: "#eceef3",
  reserved: "#596074",
  allocated: "#4450c8",
  requested: "#c2660a",
  segment: "#eff1f5",
  hatch: "#d3d7e2",
  bad: "#b9232f",
  faded: [214, 218, 228],
  blocks: [
    [139, 150, 240],
    [102, 190, 200],
    [240, 178, 104],
    [183, 146, 228],
    [126, 196, 148],
    [235, 146, 170],
    [112, 170, 235],
  ],
};

const DARK: Palette = {
  text: "#e6e8ef",
  muted: "#a0a7ba",
  grid: "#232734",
  reserved: "#a0a7ba",
  allocated: "#9aa5ff",
  requested: "#f2b67e",
  segment: "#232734",
  hatch: "#3a4052",
  bad: "#ff8d93",
  faded: [50, 55, 70],
  blocks: [
    [88, 99, 196],
    [40, 124, 138],
    [158, 106, 44],
    [128, 88, 180],
    [52, 128, 88],
    [166, 78, 108],
    [54, 110, 180],
  ],
};

export const paletteOf = (dark: boolean): Palette => (dark ? DARK : LIGHT);

export const siteColour = ({ blocks }: Palette, site: number): Rgb => blocks[site % blocks.length];
