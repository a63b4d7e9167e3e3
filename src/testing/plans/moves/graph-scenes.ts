// Scenes (moves of several ops) that pass known bytes through graphs. Each starts and ends with no recording open.
import type { MemoryKind, Op } from "../../../core/plan/op-table.js";
import type { Sketch } from "../sketch.js";
import { launch } from "./graphs.js";
import { free } from "./memory.js";
import { freshBuffer, type Move, readBack, smallSize, streamIn } from "./picks.js";

type NodeOp = Op<"alloc" | "free" | "fill" | "copy" | "kernel" | "call" | "callback" | "record" | "wait" | "block">;

export interface ChainOptions {
  /** Builds a draft, not a capture; by default, one time in three. A `block` is private only in a capture. */
  readonly asDraft?: boolean;
  readonly autoFree?: boolean;
}

/** A graph of the main context whose ops run one after another. */
export function chain(sketch: Sketch, ops: readonly NodeOp[], options: ChainOptions = {}): string {
  const { asDraft = sketch.choices.oneIn(3), autoFree } = options;
  // A new name, since the launch of an earlier graph may still be waiting for its turn.
  const ending = { graph: sketch.name("graph"), ...(autoFree && { autoFree }) };
  if (asDraft) {
    const into = sketch.name("draft");
    const nodes = ops.map(() => sketch.name("node"));
    const linked = ops.map(
      (op, at): Op => ({ ...op, into, node: nodes[at], ...(at > 0 && { after: [nodes[at - 1]] }) }) as Op,
    );
    sketch.force({ op: "draft", id: into }, ...linked, { op: "instantiate", draft: into, ...ending });
  } else {
    const stream = streamIn(sketch, "main");
    const isBlock = (op: NodeOp): boolean => op.op === "free" && sketch.lookUp(op.id).block.role === "block";
    sketch.force({ op: "capture", stream });
    for (const op of ops) sketch.force(isBlock(op) ? op : { ...op, stream });
    sketch.force({ op: "end-capture", stream, ...ending });
  }
  return ending.graph;
}

function refill(sketch: Sketch, to: string, stream = streamIn(sketch, "main")): void {
  sketch.add({ op: "fill", to, value: sketch.choices.below(256), stream });
}

function someRounds(sketch: Sketch, round: () => void): void {
  sketch.choices.list(sketch.choices.between(1, 2), round);
}

/** A graph's scratch block goes back to the pool, and a later block takes its bytes between launches. */
function privatePool(sketch: Sketch): void {
  const bytes = smallSize(sketch);
  const [input, pool] = [freshBuffer(sketch, bytes), freshBuffer(sketch, 2 * bytes)];
  const [scratch, output, heir] = sketch.choices.list(3, () => sketch.name("block"));
  const ops: NodeOp[] = [
    { op: "block", id: scratch, of: pool, offset: 0, bytes },
    { op: "block", id: output, of: pool, offset: bytes, bytes },
    { op: "copy", from: input, to: scratch },
    { op: "kernel", reads: [scratch], writes: [output] },
    { op: "free", id: scratch },
  ];
  const graph = chain(sketch, ops, { asDraft: false });
  sketch.force({ op: "block", id: heir, of: pool, offset: sketch.choices.below(4), bytes: bytes - 3 });
  someRounds(sketch, () => {
    refill(sketch, heir);
    launch(sketch, graph);
    readBack(sketch, sketch.choices.pick([output, pool, heir]));
  });
}

/** Only the graph's own wait and record order it with a producer and a consumer. */
function externalEvents(sketch: Sketch): void {
  const bytes = smallSize(sketch);
  const [input, middle, output, later] = sketch.choices.list(4, () => freshBuffer(sketch, bytes));
  const [ready, done] = [sketch.name("event"), sketch.name("event")];
  const [producer, consumer] = [streamIn(sketch, "main"), streamIn(sketch, "main")];
  sketch.force({ op: "event", id: ready });
  const graph = chain(sketch, [
    { op: "wait", event: ready, external: true },
    { op: "copy", from: input, to: middle },
    { op: "record", event: done, external: true },
    { op: "kernel", reads: [middle], writes: [later] },
  ]);
  someRounds(sketch, () => {
    refill(sketch, input, producer);
    sketch.force({ op: "record", event: ready, stream: producer });
    launch(sketch, graph);
    sketch.force({ op: "wait", event: done, stream: consumer });
    sketch.add({ op: "copy", from: middle, to: output, stream: consumer });
    readBack(sketch, sketch.choices.pick([output, later]));
  });
}

/** One graph allocates its output. A stream, another graph or its own next launch frees it. */
function graphOutput(sketch: Sketch): void {
  const { choices } = sketch;
  const bytes = smallSize(sketch);
  const [input, result, output] = [freshBuffer(sketch, bytes), freshBuffer(sketch, bytes), sketch.name("b")];
  const making: NodeOp[] = [
    { op: "alloc", id: output, bytes, kind: "async" },
    { op: "kernel", reads: [input], writes: [output] },
  ];
  const maker = chain(sketch, making, { autoFree: choices.oneIn(3) });
  const freeing: NodeOp[] = choices.oneIn(2) ? [{ op: "free", id: output }] : [];
  const user = choices.oneIn(2) ? chain(sketch, [{ op: "copy", from: output, to: result }, ...freeing]) : undefined;
  someRounds(sketch, () => {
    refill(sketch, input);
    launch(sketch, maker);
    if (user !== undefined) launch(sketch, user);
    readBack(sketch, user === undefined ? output : result);
  });
}

/** Updates a graph from one with the same ops on similar buffers, which every driver is sure to accept. */
function update(sketch: Sketch): void {
  const { choices } = sketch;
  const bytes = smallSize(sketch);
  const kinds = choices.list(2, (): MemoryKind => choices.pick(["device", "device", "pinned", "managed"] as const));
  const shapes = choices.list(choices.between(1, 4), () => [choices.below(3), choices.below(2)]);
  const options = { asDraft: choices.oneIn(3) };
  const buffers = (): string[] => kinds.map((kind) => freshBuffer(sketch, bytes, kind));
  const graphOn = (pair: readonly string[]): string => {
    const ops = shapes.map(([sort, side]): NodeOp => {
      const [from, to] = [pair[side], pair[1 - side]];
      if (sort === 0) return { op: "kernel", reads: [from], writes: [to] };
      return sort === 1 ? { op: "copy", from, to } : { op: "fill", to, value: choices.below(256) };
    });
    return chain(sketch, ops, options);
  };
  const first = buffers();
  const second = choices.oneIn(3) ? first : buffers();
  const graph = graphOn(first);
  if (!choices.oneIn(4)) launch(sketch, graph);
  sketch.add({ op: "update", graph, from: graphOn(second) });
  if (second !== first && choices.oneIn(2) && readBack(sketch, first[0])) free(sketch, first[0]);
  launch(sketch, graph);
}

export const GRAPH_SCENES = { privatePool, externalEvents, graphOutput, update } satisfies Record<string, Move>;
