import { count } from "../../core/support/index.js";
import type { Traits } from "./adapter.js";
import type { LargestGrant, Player } from "./player.js";
import type { Task } from "./task.js";
import { Violation } from "./types.js";

/** What a new heap grants: `blocks` requests of its largest size, `bytes`. A recovered heap grants the same. */
export interface Refill {
  readonly bytes: number;
  readonly blocks: number;
  /** For a pool of equal slots, how many fill it. Undefined until they have been counted. */
  slots?: number;
}

/** Whether freeing everything must restore the allocator. A cache with no `trim` may rightly stay as it is divided. */
export const becomesAsNew = ({ caches, trim }: Traits): boolean => !caches || trim;

export function notRecovered(bytes: number, granted: number, expected: number, rival = "a new heap grants"): Violation {
  const loss =
    expected === 1
      ? `it refuses ${count(bytes, "byte")}, which ${rival}`
      : `it grants ${count(granted, "block")} of ${count(bytes, "byte")}, where ${rival} ${expected.toLocaleString("en-US")}`;
  return new Violation("recovery", `Every block was freed, but the heap has not recovered: ${loss}.`);
}

/** Removes every valid reason for a cache to refuse: finishes all work, ends forced refusals, and calls `trim`. */
function* settle(player: Player): Task<void> {
  const { gpu, traits } = player.referee;
  if (gpu?.segments?.refusals) yield* player.apply({ op: "refuse-segments", count: 0 });
  if (traits.streams) yield* player.apply({ op: "sync" });
  if (traits.trim) yield* player.apply({ op: "trim" });
}

/**
 * The recovery check for a cache with no `trim`. It asks again for the largest block, trying each stream, since the
 * cache may have kept it for any. If all blocks were alike, it asks for as many as were once live. With mixed sizes it
 * asks for one, since placing that may rightly leave no room for more.
 */
function* regrant(player: Player, { bytes, align, isOnlySize }: LargestGrant): Task<void> {
  const { gpu, leases } = player.referee;
  const wanted = isOnlySize ? player.tally.mostLiveBlocks : 1;
  for (let stream = 0; stream < gpu!.streams.count; stream++) {
    const placing = { ...(stream > 0 && { stream }), ...(align && { align }) };
    while (leases.size < wanted && (yield* player.probe(bytes, placing)));
  }
  if (leases.size < wanted) throw notRecovered(bytes, leases.size, wanted, "it had granted");
}

/** Call this when every block is freed. `startBytes` is what the allocator held in segments when it was new. */
export function* checkRecovery(player: Player, { bytes, blocks }: Refill, startBytes: number): Task<void> {
  const { traits, heap, auditor } = player.referee;
  yield* settle(player);
  if (!becomesAsNew(traits)) {
    if (player.largestGrant) yield* regrant(player, player.largestGrant);
    return;
  }

  if (heap.segmentBytes > startBytes) {
    const held = `it still holds ${count(heap.segments.size, "segment")} of ${count(heap.segmentBytes, "byte")}`;
    throw new Violation(
      "recovery",
      `Every block was freed, but after trim ${held}, where a new one holds ${startBytes}.`,
    );
  }
  auditor.checkAsNew();
  for (let granted = 0; granted < blocks; granted++) {
    if (!(yield* player.probe(bytes))) throw notRecovered(bytes, granted, blocks);
  }
}
