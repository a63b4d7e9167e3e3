import { formatSize } from "memtwin";
import type { VNode } from "preact";
import { Notice } from "../ui/notice.js";
import { exactSize } from "../ui/numbers.js";
import type { Packed } from "./pack-workload.js";

function arenaText({ outcome, peakBytes, lowerBoundBytes }: Packed): string {
  const arena = exactSize(peakBytes);
  if (peakBytes === lowerBoundBytes) return `The arena is ${arena}, the smallest possible: that much is live at once.`;
  const excess = (100 * (peakBytes - lowerBoundBytes)) / lowerBoundBytes;
  return (
    `The arena is ${arena}, the ${outcome === "optimal" ? "smallest possible" : "best found"}. It is ` +
    `${excess < 0.01 ? "under 0.01" : excess.toFixed(2)}% above the lower bound, the ${exactSize(lowerBoundBytes)} that are live at once.`
  );
}

/** What `memtwin pack` says. */
export function Verdict({ packed, isSearching }: { packed: Packed; isSearching: boolean }): VNode {
  const { outcome, capacity, peakBytes, lowerBoundBytes, isProvisional } = packed;
  const cutShort = isSearching ? "The search goes on." : "The search was stopped, and this is its first layout.";
  const say = (tone: "good" | "info" | "warn" | "bad", headline: string, more?: string): VNode => (
    <Notice tone={tone}>
      <h3 class="headline">{headline}</h3>
      {[arenaText(packed), isProvisional ? cutShort : more].filter(Boolean).join(" ")}
    </Notice>
  );
  if (capacity === undefined) {
    const headline = `Packed into ${formatSize(peakBytes)}`;
    return outcome === "optimal"
      ? say("good", headline)
      : say("info", headline, "A longer Time may find a smaller one.");
  }
  const limit = exactSize(capacity);
  if (packed.fits)
    return say(
      "good",
      `Fits in ${limit}`,
      peakBytes > lowerBoundBytes && outcome === "found" ? "Clear Capacity to look for the smallest." : undefined,
    );
  if (outcome === "not-found") {
    const headline = `Not known: no layout within ${limit} was found in this time`;
    return say("warn", headline, "A layout that fits may exist: try a longer Time.");
  }
  const reason = lowerBoundBytes > capacity ? "more than that is live at once" : "the search ruled out every layout";
  return say("bad", `Cannot fit in ${limit}: ${reason}`);
}
