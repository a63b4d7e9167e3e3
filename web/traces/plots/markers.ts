import uPlot from "uplot";
import type { Palette } from "../palette.js";
import type { Run } from "../use-run.js";

const LABEL_PIXELS = { width: 36, height: 15 };
const TICK_PIXELS = 6;

/**
 * Upright lines at the marked event and at one OOM: the marked one, or else the first. OOMs can come in thousands, so
 * the others get only ticks along the top. An event's line stands in the middle of its step.
 */
export function drawMarkers(plot: uPlot, palette: Palette, { ooms }: Pick<Run, "ooms">, moment: number): void {
  const { ctx, bbox } = plot;
  const ratio = uPlot.pxRatio;
  const xOf = (event: number): number => plot.valToPos(event < 0 ? 0 : event + 0.5, "x", true);
  const lineAt = (x: number, colour: string, dashes: number[]): void => {
    ctx.strokeStyle = colour;
    ctx.lineWidth = 1.5 * ratio;
    ctx.setLineDash(dashes.map((dash) => dash * ratio));
    ctx.stroke(new Path2D(`M${x} ${bbox.top}v${bbox.height}`));
  };
  lineAt(xOf(moment), palette.text, []);
  if (ooms.length === 0) return;

  const x = xOf((ooms.find(({ event }) => event === moment) ?? ooms[0]).event);
  lineAt(x, palette.bad, [5, 3]);
  ctx.fillStyle = palette.bad;
  for (const tick of new Set(ooms.map(({ event }) => Math.round(xOf(event))))) {
    ctx.fillRect(tick - ratio, bbox.top, 2 * ratio, TICK_PIXELS * ratio);
  }
  const [width, height] = [LABEL_PIXELS.width * ratio, LABEL_PIXELS.height * ratio];
  const left = x - width > bbox.left ? x - width : x;
  ctx.fillRect(left, bbox.top, width, height);
  ctx.font = `bold ${11 * ratio}px sans-serif`;
  ctx.textBaseline = "middle";
  ctx.textAlign = "center";
  ctx.fillStyle = palette.segment;
  ctx.fillText("OOM", left + width / 2, bbox.top + height / 2 + ratio);
}
