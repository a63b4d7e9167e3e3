import { type StackFrame, stackFrames } from "memtwin";
import { type Range, spanOf, valueAt, type Viewport } from "../viewport.js";
import type { Scene } from "./scene.js";

interface Placed {
  readonly position: number;
  readonly address: number;
  readonly bytes: number;
  readonly startEvent: number;
  readonly endEvent: number;
  /** CUDA's handle. */
  readonly stream: number;
}

export interface BlockFacts extends Placed {
  readonly is: "block";
  readonly requestedBytes: number;
  readonly freedEvent: number;
  readonly site: string;
  readonly frames: readonly StackFrame[];
}

export interface SegmentFacts extends Placed {
  readonly is: "segment";
}

export type Facts = BlockFacts | SegmentFacts;

/** How far outside `from..to` the middle of `near` lies, where 1 is the edge of `near`. */
function distance(near: Range, from: number, to: number): number {
  const middle = valueAt(near, 0.5);
  return Math.max(0, from - middle, middle - to) / (spanOf(near) / 2);
}

/** What lies under the pointer. `near` is a few pixels around it, so that a block thinner than one can be hit. */
export function factsAt({ snapshot, history, ...scene }: Scene, near: Viewport): Facts | undefined {
  const { address, bytes, requestedBytes, startEvent, freedEvent, endEvent, stream, stack } = history.blocks;
  const away = (from: number, to: number, position: number, size: number): number =>
    Math.max(distance(near.events, from, to), distance(near.bytes, position, position + size));
  let [id, least] = [-1, 1];
  for (let each = 0; each < bytes.length && least > 0; each++) {
    const gap = away(startEvent[each], endEvent[each], scene.blockPositions[each], bytes[each]);
    if (gap < least && bytes[each] > 0) [id, least] = [each, gap];
  }
  if (id >= 0) {
    return {
      is: "block",
      position: scene.blockPositions[id],
      address: address[id],
      bytes: bytes[id],
      requestedBytes: requestedBytes[id],
      startEvent: startEvent[id],
      freedEvent: freedEvent[id],
      endEvent: endEvent[id],
      stream: snapshot.streams[stream[id]],
      site: scene.sites[scene.blockSites[id]],
      frames: stackFrames(snapshot, stack[id]),
    };
  }
  const positions = scene.segmentPositions;
  const at = history.segments.findIndex(
    (each, index) => away(each.startEvent, each.endEvent, positions[index], each.bytes) === 0,
  );
  if (at < 0) return undefined;
  const segment = history.segments[at];
  return { ...segment, is: "segment", position: positions[at], stream: snapshot.streams[segment.stream] };
}
