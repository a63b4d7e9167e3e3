// What most moves need: something to work on.
import type { MemoryKind, Op } from "../../../core/plan/op-table.js";
import type { Sketch } from "../sketch.js";

export type Move = (sketch: Sketch) => unknown;

export function onBuffer(make: (sketch: Sketch, name: string) => Op, kinds?: readonly MemoryKind[]): Move {
  return (sketch) => {
    const name = sketch.buffer(kinds);
    if (name !== undefined) sketch.add(make(sketch, name));
  };
}

/** One of the latest names in this namespace, if there are any. */
export function recentName(sketch: Sketch, space: "event" | "graph" | "stamp"): string | undefined {
  const names = sketch.boundNames(space).reverse();
  return sketch.choices.pick(names.slice(0, sketch.choices.between(1, 6)));
}

export function onBound(sketch: Sketch, space: "event" | "graph" | "stamp", make: (name: string) => Op): boolean {
  const name = recentName(sketch, space);
  return name !== undefined && sketch.add(make(name));
}

/** A stream of the main context that is ordered with no other unless the plan says so. */
export const plainStream = (sketch: Sketch): string => sketch.newStream("main", false);

/** A stream of this context, other than the legacy stream. It may be an existing one. */
export function streamIn(sketch: Sketch, context: string): string {
  const name = sketch.stream("outside");
  const stream = sketch.model.names.stream.get(name)!;
  return stream.context.name === context && stream.role !== "legacy" ? name : sketch.newStream(context);
}

/** New memory of the main context with known bytes, outside any capture. */
export function freshBuffer(sketch: Sketch, bytes: number, kind: MemoryKind = "device"): string {
  const id = sketch.name("b");
  sketch.force({ op: "alloc", id, bytes, kind });
  sketch.add({ op: "write", to: id, seed: sketch.choices.below(1000), stream: sketch.stream() });
  return id;
}

export const smallSize = ({ choices }: Sketch): number => 4 * choices.between(1, 16);

export function readBack(sketch: Sketch, from: string): boolean {
  return sketch.add({ op: "read", from, stream: sketch.stream() });
}
