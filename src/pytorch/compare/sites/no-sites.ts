import { howToSeeSites } from "../../devices.js";
import type { Run } from "../run.js";
import { RUN_NAMES } from "../warnings.js";

/** Why the sites of two runs cannot be set side by side, if they cannot. */
export function whyNoSites(runs: readonly Run[]): string | undefined {
  const bare = RUN_NAMES.filter((_name, at) => runs[at].snapshot.stacks.frameIds.length === 0);
  if (bare.length > 0)
    return `${bare.join(" and ")} recorded no stacks, so blocks are told apart only by size. ${howToSeeSites()}`;
  if (!runs[0].snapshot.fromProfiler === !runs[1].snapshot.fromProfiler) return undefined;
  return "A profiler's trace and a snapshot name their sites differently, so blocks are told apart only by size.";
}
