// Helpers that set up faults. They make everything afresh, so that the plan so far cannot cause a second finding.
import type { MemoryKind, Op } from "../../../core/plan/op-table.js";
import { PAGE_BYTES } from "../../model/things.js";
import { chain } from "../moves/graph-scenes.js";
import type { Sketch } from "../sketch.js";

/** Adds the set-up to the sketch, starting outside any capture, and returns the op that will have the finding. */
export type Fault = (sketch: Sketch) => Op;

const DEVICE_VISIBLE = ["device", "async", "managed", "pinned", "registered"] as const;
export const BYTES = 32;

/** New memory of the main context, which the host has waited for. */
export function undefinedBuffer(sketch: Sketch, kinds: readonly MemoryKind[] = DEVICE_VISIBLE): string {
  const [id, kind] = [sketch.name("b"), sketch.choices.pick(kinds)];
  if ((kind === "device" || kind === "pinned" || kind === "managed") && sketch.choices.oneIn(3)) {
    const arena = sketch.name("arena");
    sketch.force({ op: "arena", id: arena, bytes: 4 * BYTES, kind });
    sketch.force({ op: "reserve", arena, ids: [sketch.name("lease"), id], bytes: [BYTES, BYTES] });
  } else {
    sketch.force({ op: "alloc", id, bytes: BYTES, kind });
    if (kind === "async") sketch.force({ op: "sync", stream: "main" });
  }
  return id;
}

export function buffer(sketch: Sketch, kinds?: readonly MemoryKind[]): string {
  const to = undefinedBuffer(sketch, kinds);
  sketch.force({ op: "write", to, seed: sketch.choices.below(1000) });
  return to;
}

export function view(sketch: Sketch, of: string, offset = 0): string {
  const id = sketch.name("view");
  sketch.force({ op: "view", id, of, offset });
  return id;
}

export const itselfOrView = (sketch: Sketch, name: string): string =>
  sketch.choices.oneIn(3) ? view(sketch, name) : name;

export function reading(sketch: Sketch, name: string, stream: string): Op {
  return sketch.choices.oneIn(2) ? { op: "kernel", reads: [name], stream } : { op: "read", from: name, stream };
}

export function queuedWriting(sketch: Sketch, to: string, stream: string): Op {
  if (sketch.choices.oneIn(3)) return { op: "copy", from: buffer(sketch, ["device"]), to, stream };
  return sketch.choices.oneIn(2) ? { op: "kernel", writes: [to], stream } : { op: "fill", to, value: 1, stream };
}

/** Captures one op, which runs on the capture's own stream, and gives the launch of it. */
export function launching(sketch: Sketch, op: Op & { stream?: string }): Op<"launch"> {
  const { stream = "main" } = op;
  // A new name, since the launch of an earlier graph may still be waiting for its turn.
  const graph = sketch.name("graph");
  sketch.force({ op: "capture", stream });
  sketch.force(op);
  sketch.force({ op: "end-capture", graph, stream });
  return { op: "launch", graph, stream };
}

export function deviceCodeOn(sketch: Sketch, to: string, stream: string): Op {
  return sketch.choices.pick<Op>([
    { op: "fill", to, value: 1, stream },
    { op: "kernel", reads: [to], stream },
    { op: "kernel", writes: [to], stream },
  ]);
}

/** Two pages of addresses, both mapped to the same pages and granted, with a window at the start of each. */
export function twinMappings(sketch: Sketch): { range: string; pages: string; windows: string[] } {
  const [range, pages] = [sketch.name("addresses"), sketch.name("pages")];
  sketch.force({ op: "addresses", id: range, bytes: 2 * PAGE_BYTES }, { op: "pages", id: pages, bytes: PAGE_BYTES });
  const windows = [0, PAGE_BYTES].map((offset) => {
    const id = sketch.name("view");
    sketch.force({ op: "map", pages, to: range, offset }, { op: "view", id, of: range, offset, bytes: BYTES });
    return id;
  });
  sketch.force({ op: "grant", to: range }, { op: "write", to: windows[0], seed: 1 });
  return { range, pages, windows };
}

export function block(sketch: Sketch, of: string, offset = 0): string {
  const id = sketch.name("block");
  sketch.force({ op: "block", id, of, offset, bytes: BYTES - offset });
  return id;
}

/** A graph whose own memory outlives it, and the name of that memory. It has not been launched. */
export function graphWithOutput(sketch: Sketch, autoFree = false): { graph: string; output: string } {
  const output = sketch.name("b");
  const ops = [
    { op: "alloc", id: output, bytes: BYTES, kind: "async" },
    { op: "fill", to: output, value: 1 },
  ] as const;
  return { graph: chain(sketch, ops, { autoFree }), output };
}

export function otherContext(sketch: Sketch): string {
  const id = sketch.name("context");
  sketch.force({ op: sketch.mix.gpus > 1 && sketch.choices.oneIn(2) ? "gpu" : "context", id });
  return id;
}

/** Adds all of these ops but the last, and returns the last. */
export function lastOf(sketch: Sketch, ...ops: Op[]): Op {
  sketch.force(...ops.slice(0, -1));
  return ops.at(-1)!;
}
