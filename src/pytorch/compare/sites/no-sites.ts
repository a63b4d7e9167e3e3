import { howToSeeSites } from "../../devices.js";
import type { Run } from "../run.js";
import { RUN_NAMES } from "../warnings.js";

/** Why the sites of two runs cannot be set side by side, if they cannot. */
export function whyNoSites(runs: readonly Run[]): string | undefined {
  const bare = runs.filter(({ snapshot }) => snapshot.stacks.frameIds.length === 0);
  if (bare.length > 0) {
    const names = RUN_NAMES.filter((_name, at) => bare.includes(runs[at])).join(" and ");
    const advice = new Set(bare.map(({ snapshot }) => howToSeeSites(snapshot.fromProfiler)));
    return `${names} recorded no stacks, so blocks are told apart only by size. ${[...advice].join(" ")}`;
  }
  if (!runs[0].snapshot.fromProfiler === !runs[1].snapshot.fromProfiler) return undefined;
  return "A profiler's trace and a snapshot name their sites differently, so blocks are told apart only by size.";
}
