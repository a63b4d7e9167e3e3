import type { Timeline, TimelineLink } from "memtwin";
import { lastAtMost } from "../../ui/numbers.js";

export interface PlanLink extends TimelineLink {
  /** Set on a race that is only a warning, since one of its accesses is a guess. */
  readonly isPossible?: boolean;
}

export interface PlanTimeline extends Timeline {
  readonly links: readonly PlanLink[];
}

/** Adds a link for each `possible-race` warning. As for a race, one with an op inside a graph ends at the graph's launch. */
export function withPossibleRaces(timeline: Timeline): PlanTimeline {
  const { steps, links, report } = timeline;
  const possible = report.warnings
    .filter(({ kind }) => kind === "possible-race")
    .map(({ places }): PlanLink => {
      const all = places.map(({ line }) => lastAtMost(steps.length, (index) => steps[index].line, line));
      const uncaptured = all.filter((step) => steps[step].state !== "captured");
      const ends = (uncaptured.length >= 2 ? uncaptured : all).slice(-2);
      return { kind: "race", from: Math.min(...ends), to: Math.max(...ends), isPossible: true };
    });
  return { ...timeline, links: links.concat(possible) };
}
