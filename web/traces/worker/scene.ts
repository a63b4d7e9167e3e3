import type { MemoryHistory, Snapshot } from "memtwin";
import { type Sites, sitesOf } from "../sites.js";
import { AddressAxis } from "./address-axis.js";
import { anyHasFrames } from "./stack-advice.js";

/** A run, made ready to be drawn and pointed at. */
export interface Scene extends Sites {
  readonly snapshot: Snapshot;
  readonly history: MemoryHistory;
  readonly axisBytes: number;
  /** Where each block and each segment starts on the map's axis. */
  readonly blockPositions: Float64Array;
  readonly segmentPositions: readonly number[];
  /** Whether any block that was allocated during the trace has a stack. Older ones can have theirs without that. */
  readonly eventsHaveStacks: boolean;
}

export function sceneOf(snapshot: Snapshot, history: MemoryHistory, knownSites?: readonly string[]): Scene {
  const axis = new AddressAxis(history.segments);
  const { stack, startEvent } = history.blocks;
  return {
    snapshot,
    history,
    axisBytes: axis.bytes,
    blockPositions: history.blocks.address.map((address, id) => axis.positionOf(address, history.blocks.bytes[id])),
    segmentPositions: history.segments.map(({ address, bytes }) => axis.positionOf(address, bytes)),
    eventsHaveStacks: anyHasFrames(
      snapshot,
      stack.filter((_, id) => startEvent[id] >= 0),
    ),
    ...sitesOf(snapshot, history, knownSites),
  };
}
