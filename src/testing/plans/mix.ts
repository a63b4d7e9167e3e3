import type { MemoryKind, OpName, PlanHeader } from "../../core/plan/op-table.js";
import type { Choices } from "./choices.js";

/** Every way that the rules give to order two accesses. */
export type WayName =
  | "event"
  | "oldEvent"
  | "relay"
  | "syncStream"
  | "syncContext"
  | "syncAll"
  | "legacy"
  | "blockingRead"
  | "blockingCopy";

/** Moves of several ops, which pass known bytes through a feature in a way that single ops would seldom hit on. */
export type SceneName = "privatePool" | "externalEvents" | "graphOutput" | "stagedUpload" | "lightOps" | "swapPages";
export type MoveName = OpName | SceneName;

export const THREADS = ["main", "worker"];

/** What one plan is made of. Each plan disables many features, so that the rest interact often (swarm testing). */
export interface Mix {
  /** The moves to draw from, each repeated as often as its weight. */
  readonly moves: readonly MoveName[];
  readonly movesWhileRecording: readonly MoveName[];
  readonly header: PlanHeader;
  readonly ways: readonly WayName[];
  readonly kinds: readonly MemoryKind[];
  /** New buffers and streams are made on demand up to these counts. */
  readonly buffers: number;
  readonly streams: number;
  /** The most contexts beside "main". */
  readonly contexts: number;
  readonly gpus: number;
  readonly largestBytes: number;
  /** Some buffers have several MiB, whatever `largestBytes` says. */
  readonly large: boolean;
  readonly pitched: boolean;
  readonly staged: boolean;
  /** Calls come from two threads, and several captures may be open. */
  readonly threads: boolean;
  readonly externalEvents: boolean;
  /** A graph's own memory may outlive its run. */
  readonly graphOutputs: boolean;
  readonly legacy: boolean;
  readonly unknownBytes: boolean;
  readonly copiesUndefined: boolean;
}

/** Weights while no capture or draft is open, and while one is. */
const WEIGHTS: Record<MoveName, readonly [number, number]> = {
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
  block: [5, 3],
  privatePool: [2, 0],
  addresses: [1, 0],
  pages: [1, 0],
  map: [3, 1],
  grant: [1, 0],
  unmap: [1, 0],
  swapPages: [3, 0],
  callback: [3, 3],
  event: [2, 1],
  externalEvents: [2, 0],
  "capture-mode": [2, 3],
  draft: [3, 0],
  instantiate: [0, 4],
  update: [2, 0],
  graphOutput: [2, 0],
  stagedUpload: [2, 0],
  lightOps: [2, 0],
  gpu: [4, 0],
  "peer-access": [5, 1],
};

/** Groups of moves that are useful only together. Each is enabled in few plans, or they would crowd out the rest. */
const FEATURES = {
  blocks: ["block", "privatePool"],
  virtualMemory: ["addresses", "pages", "map", "grant", "unmap", "swapPages"],
  callbacks: ["callback"],
  externalEvents: ["event", "externalEvents"],
  threads: ["capture-mode"],
  drafts: ["draft", "instantiate"],
  updates: ["update"],
  graphOutputs: ["graphOutput"],
  staged: ["stagedUpload"],
  lightOps: ["lightOps"],
  pitched: [],
} satisfies Record<string, MoveName[]>;

export interface MixOptions {
  /** One plan in this many has more than one context. */
  readonly contextOdds?: number;
  /** One plan in this many has buffers of several MiB. With 0, none has. */
  readonly largeOdds?: number;
  /** No large buffers. They exist to have their bytes compared, which is wasted on a plan that will be damaged. */
  readonly smallOnly?: boolean;
  /** The most GPUs, 1 by default. */
  readonly gpus?: number;
  readonly header?: PlanHeader;
}

export function chooseMix(choices: Choices, options: MixOptions): Mix {
  const { contextOdds = 8, largeOdds = 0, smallOnly = false, gpus = 1, header = {} } = options;
  const some = <Item>(items: readonly Item[]): Item[] => items.filter(() => !choices.oneIn(3));
  const unknownBytes = choices.oneIn(10);
  const contexts = choices.oneIn(contextOdds) ? choices.between(1, 2) : 0;

  const features = (Object.keys(FEATURES) as (keyof typeof FEATURES)[]).filter(() => choices.oneIn(4));
  const legacy = choices.oneIn(2) || features.includes("lightOps");
  const names = Object.keys(WEIGHTS) as MoveName[];
  const on = new Set<MoveName>([...some(names), "end-capture", choices.pick(["copy", "kernel"] as const)]);
  const turn = (isOn: boolean, moves: readonly MoveName[]): void =>
    moves.forEach((move) => (isOn ? on.add(move) : on.delete(move)));
  for (const [feature, moves] of Object.entries(FEATURES))
    turn(
      features.some((each) => each === feature),
      moves,
    );
  turn(contexts > 0, ["context"]);
  turn(gpus > 1 && choices.oneIn(6), ["gpu", "peer-access"]);
  const weighted = (column: number): MoveName[] =>
    names.flatMap((name) => Array<MoveName>(on.has(name) ? WEIGHTS[name][column] : 0).fill(name));
  const mayBeLarge = !smallOnly && !unknownBytes;
  return {
    moves: weighted(0),
    movesWhileRecording: weighted(1),
    header,
    ways: [
      "event",
      ...some(["event", "oldEvent", "oldEvent", "relay", "syncStream"] as const),
      ...(choices.oneIn(3) ? some(["syncAll", "syncContext", "blockingRead", "blockingCopy"] as const) : []),
      ...(legacy ? (["legacy", "legacy"] as const) : []),
    ],
    kinds: ["device", ...some(["device", "async", "managed", "pinned", "registered", "host"] as const)],
    buffers: choices.between(2, 6),
    streams: choices.oneIn(25) ? choices.between(8, 40) : choices.between(2, 5),
    contexts,
    gpus,
    largestBytes: choices.oneIn(100) && mayBeLarge ? 100_000 : choices.pick([16, 64, 64, 600]),
    large: choices.oneIn(largeOdds) && mayBeLarge,
    pitched: features.includes("pitched"),
    staged: features.includes("staged"),
    threads: features.includes("threads"),
    externalEvents: features.includes("externalEvents"),
    graphOutputs: features.includes("graphOutputs"),
    legacy,
    unknownBytes,
    copiesUndefined: choices.oneIn(3),
  };
}
