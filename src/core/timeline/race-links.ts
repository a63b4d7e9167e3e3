import type { Finding } from "../simulator/index.js";
import type { TimelineLink, TimelineStep } from "./timeline.js";

/** A race with an op inside a graph is drawn to the graph's launch. A race within one launch joins the two captured ops. */
export function raceLinks(findings: readonly Finding[], steps: readonly TimelineStep[]): TimelineLink[] {
  const races = findings.filter(({ kind }) => kind === "race");
  const stepOfLine = new Map(races.length > 0 ? steps.map(({ line }, index) => [line, index]) : []);
  return races.map(({ places }) => {
    const all = places.map(({ line }) => stepOfLine.get(line)!);
    const uncaptured = all.filter((step) => steps[step].state !== "captured");
    const ends = (uncaptured.length >= 2 ? uncaptured : all).slice(-2);
    return { kind: "race", from: Math.min(...ends), to: Math.max(...ends) };
  });
}
