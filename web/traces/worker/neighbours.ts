import { clamp } from "../../ui/numbers.js";
import { type BlockFacts, blockFacts, type Facts } from "./inspect.js";
import type { Scene } from "./scene.js";

/** `earlier` and `later` go by the order of allocation, and so reach every block. The others stay at one event. */
export type Direction = "earlier" | "later" | "above" | "below";

/** Of the blocks that `passes`, the one whose key comes next after `from`, going up or down. Ids break ties. */
function nextByKey(
  keys: Int32Array | Float64Array,
  from: { key: number; id: number },
  sign: 1 | -1,
  passes: (id: number) => boolean,
): number | undefined {
  const isPast = (id: number, key: number, otherId: number): boolean => sign * (keys[id] - key || id - otherId) > 0;
  let best: number | undefined;
  for (let id = 0; id < keys.length; id++) {
    if (isPast(id, from.key, from.id) && (best === undefined || !isPast(id, keys[best], best)) && passes(id)) best = id;
  }
  return best;
}

/** The block next to what is picked, or with nothing picked, the first one that way from the marked event. */
export function neighbourOf(
  scene: Scene,
  picked: Facts | undefined,
  moment: number,
  direction: Direction,
): BlockFacts | undefined {
  const { bytes, startEvent, endEvent } = scene.history.blocks;
  const sign = direction === "later" || direction === "above" ? 1 : -1;
  const block = picked?.is === "block" ? picked : undefined;
  // With no block to start from, one that starts just here counts too.
  const id = block?.id ?? -sign * Infinity;
  let found: number | undefined;
  if (direction === "earlier" || direction === "later") {
    const inTime = (way: 1 | -1, fromId: number): number | undefined =>
      nextByKey(startEvent, { key: block?.startEvent ?? moment, id: fromId }, way, (each) => bytes[each] > 0);
    // Near either end of the trace, the first pick has to look the other way.
    found = inTime(sign, id) ?? (block ? undefined : inTime(sign === 1 ? -1 : 1, id));
  } else {
    const event = block ? clamp(moment, block.startEvent, block.endEvent - 1) : moment;
    const key = picked?.is === "segment" ? picked.pointedAt : (block?.position ?? -sign * Infinity);
    const isThere = (each: number): boolean => bytes[each] > 0 && startEvent[each] <= event && event < endEvent[each];
    found = nextByKey(scene.blockPositions, { key, id }, sign, isThere);
  }
  return found === undefined ? undefined : blockFacts(scene, found);
}
