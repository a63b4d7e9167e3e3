import type { Packing } from "../../core/packing/pack.js";
import { count, formatSize } from "../../core/support/index.js";
import type { LifetimeFile } from "../../formats/lifetimes/read-lifetimes.js";
import { paint } from "../terminal.js";

const NOTES_SHOWN = 10;
const FORMAT_NAMES = { csv: "a CSV", rmm: "an RMM log", snapshot: "a PyTorch snapshot", plan: "a plan" };

/** Two layouts can differ by less than a rounded size shows. */
function size(bytes: number): string {
  return bytes < 1024 ? count(bytes, "byte") : `${count(bytes, "byte")} (${formatSize(bytes)})`;
}

function verdictOf({ outcome, lowerBoundBytes }: Packing, capacity: number | undefined): string[] {
  if (capacity === undefined) return [];
  if (outcome === "not-found") {
    const doubt = "One may exist: try a longer --time.";
    return [`${paint("yellow", "not found")}: no layout within ${size(capacity)} was found in this time. ${doubt}`];
  }
  if (outcome !== "cannot-fit") return [`${paint("green", "fits")} in ${size(capacity)}`];
  const reason = lowerBoundBytes > capacity ? "more than that is live at once" : "the search ruled out every layout";
  return [`${paint("red", "cannot fit")} in ${size(capacity)}: ${reason}.`];
}

export function* packingLines(
  { format, lifetimes, notes }: LifetimeFile,
  packing: Packing,
  capacity: number | undefined,
): Generator<string> {
  const { outcome, peakBytes, lowerBoundBytes } = packing;
  const excess = (100 * (peakBytes - lowerBoundBytes)) / lowerBoundBytes;
  const above = excess > 0 ? `, ${excess < 0.01 ? "under 0.01" : excess.toFixed(2)}% above the lower bound` : "";
  const isSmallest = outcome === "optimal" || peakBytes === lowerBoundBytes;
  yield `${count(lifetimes.length, "buffer")} from ${FORMAT_NAMES[format]}`;
  yield `lower bound: ${size(lowerBoundBytes)} live at once`;
  yield `${paint("bold", `arena: ${size(peakBytes)}`)}, the ${isSmallest ? "smallest possible" : "best found"}${above}`;
  yield* verdictOf(packing, capacity);
  for (const note of notes.slice(0, NOTES_SHOWN)) yield `${paint("yellow", "note")}: ${note}`;
  if (notes.length > NOTES_SHOWN) yield `… and ${count(notes.length - NOTES_SHOWN, "more note")}; --json has all.`;
}
