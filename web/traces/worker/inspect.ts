import { type StackFrame, stackFrames } from "memtwin";
import { type Range, spanOf, valueAt, type Viewport } from "../viewport.js";
import type { Scene } from "./scene.js";
import { type StackAdvice, stackAdvice } from "./stack-advice.js";

interface Placed {
  /** Where it starts on the map's axis of addresses. */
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
  /** Its row in the history's columns. */
  readonly id: number;
  readonly requestedBytes: number;
  readonly freedEvent: number;
  readonly site: string;
  readonly frames: readonly StackFrame[];
  readonly advice: StackAdvice | undefined;
}

export interface SegmentFacts extends Placed {
  readonly is: "segment";
  /** The free position that was pointed at. */
  readonly pointedAt: number;
}

export type Facts = BlockFacts | SegmentFacts;

export function blockFacts({ snapshot, history, ...scene }: Scene, id: number): BlockFacts {
  const { address, bytes, requestedBytes, startEvent, freedEvent, endEvent, stream, stack } = history.blocks;
  return {
    is: "block",
    id,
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
    advice: stackAdvice(snapshot, stack[id], startEvent[id] < 0 ? "before" : "during", scene.eventsHaveStacks),
  };
}

/** How far outside `from..to` the middle of `near` lies, where 1 is the edge of `near`. */
function distance(near: Range, from: number, to: number): number {
  const middle = valueAt(near, 0.5);
  return Math.max(0, from - middle, middle - to) / (spanOf(near) / 2);
}

/** What lies under the pointer. `near` is a few pixels around it, so that a block thinner than a pixel can be hit. */
export function factsAt(scene: Scene, near: Viewport): Facts | undefined {
  const { snapshot, history, blockPositions, segmentPositions } = scene;
  const { bytes, startEvent, endEvent } = history.blocks;
  const away = (from: number, to: number, position: number, size: number): number =>
    Math.max(distance(near.events, from, to), distance(near.bytes, position, position + size));
  let [id, least] = [-1, 1];
  for (let each = 0; each < bytes.length && least > 0; each++) {
    const gap = away(startEvent[each], endEvent[each], blockPositions[each], bytes[each]);
    if (gap < least && bytes[each] > 0) [id, least] = [each, gap];
  }
  if (id >= 0) return blockFacts(scene, id);
  const at = history.segments.findIndex(
    (each, index) => away(each.startEvent, each.endEvent, segmentPositions[index], each.bytes) === 0,
  );
  if (at < 0) return undefined;
  const segment = history.segments[at];
  return {
    ...segment,
    is: "segment",
    position: segmentPositions[at],
    pointedAt: valueAt(near.bytes, 0.5),
    stream: snapshot.streams[segment.stream],
  };
}

/** The reserved, allocated and requested bytes before the first event, which the chart's curves do not hold. */
export function countersAtStart({ history: { blocks, segments } }: Scene): number[] {
  const { bytes, requestedBytes, startEvent, freedEvent } = blocks;
  const sumOfOld = (sizes: Float64Array, ends: Int32Array): number =>
    sizes.reduce((sum, size, id) => (startEvent[id] < 0 && ends[id] >= 0 && bytes[id] > 0 ? sum + size : sum), 0);
  const reserved = segments.reduce((sum, segment) => (segment.startEvent < 0 ? sum + segment.bytes : sum), 0);
  return [reserved, sumOfOld(bytes, freedEvent), sumOfOld(requestedBytes, blocks.endEvent)];
}
