import type { MemoryKind, OpName } from "../../core/plan/op-table.js";
import type { Choices } from "./choices.js";

/** Every way that the rules give to order two accesses. */
export type WayName =
  "event" | "oldEvent" | "relay" | "syncStream" | "syncAll" | "legacy" | "blockingRead" | "blockingCopy";

/** What one plan is made of. Each plan switches much off, so that what is left meets itself often: swarm testing. */
export interface Mix {
  /** Each move, as often as its weight. */
  readonly moves: readonly OpName[];
  readonly movesInCapture: readonly OpName[];
  readonly ways: readonly WayName[];
  readonly kinds: readonly MemoryKind[];
  /** New buffers and streams are made on demand up to these counts. */
  readonly buffers: number;
  readonly streams: number;
  /** The most contexts beside "main". */
  readonly contexts: number;
  readonly largestBytes: number;
  readonly legacy: boolean;
  readonly unknownBytes: boolean;
  readonly copiesUndefined: boolean;
}

/** Weights outside a capture and inside one. */
const WEIGHTS: Record<OpName, readonly [number, number]> = {
  fill: [4, 4],
  copy: [10, 8],
  kernel: [8, 8],
  read: [6, 1],
  write: [3, 1],
  alloc: [2, 3],
  arena: [1, 0],
  reserve: [4, 1],
  view: [2, 1],
  free: [4, 2],
  call: [1, 1],
  advise: [1, 0],
  prefetch: [1, 0],
  stream: [1, 0],
  context: [3, 0],
  record: [2, 1],
  wait: [2, 6],
  sync: [1, 0],
  capture: [1, 0],
  "end-capture": [0, 4],
  launch: [4, 1],
  stamp: [1, 1],
  check: [1, 1],
  destroy: [1, 1],
};

export interface MixOptions {
  /** One plan in this many has more than one context. */
  readonly contextOdds?: number;
  /** Large buffers are there to have their bytes compared, which is wasted on a plan that is to be damaged. */
  readonly smallOnly?: boolean;
}

export function chooseMix(choices: Choices, { contextOdds = 8, smallOnly = false }: MixOptions): Mix {
  const some = <Item>(items: readonly Item[]): Item[] => items.filter(() => !choices.oneIn(3));
  const unknownBytes = choices.oneIn(10);
  const contexts = choices.oneIn(contextOdds) ? choices.between(1, 2) : 0;
  const legacy = choices.oneIn(2);
  const names = Object.keys(WEIGHTS) as OpName[];
  const on = new Set<OpName>([...some(names), "end-capture", "context", choices.pick(["copy", "kernel"] as const)]);
  if (!unknownBytes) on.delete("call");
  if (contexts === 0) on.delete("context");
  const weighted = (column: number): OpName[] =>
    names.flatMap((name) => Array<OpName>(on.has(name) ? WEIGHTS[name][column] : 0).fill(name));
  return {
    moves: weighted(0),
    movesInCapture: weighted(1),
    ways: [
      "event",
      ...some(["event", "oldEvent", "oldEvent", "relay", "syncStream"] as const),
      ...(choices.oneIn(3) ? some(["syncAll", "blockingRead", "blockingCopy"] as const) : []),
      ...(legacy ? (["legacy", "legacy"] as const) : []),
    ],
    kinds: ["device", ...some(["device", "async", "managed", "pinned", "registered", "host"] as const)],
    buffers: choices.between(2, 6),
    streams: choices.oneIn(25) ? choices.between(8, 40) : choices.between(2, 5),
    contexts,
    largestBytes: choices.oneIn(100) && !smallOnly && !unknownBytes ? 40_000 : choices.pick([16, 64, 64, 600]),
    legacy,
    unknownBytes,
    copiesUndefined: choices.oneIn(3),
  };
}
