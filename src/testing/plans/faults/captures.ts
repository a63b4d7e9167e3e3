// Each way to do what a capture forbids.
import type { Op } from "../../../core/plan/op-table.js";
import { chain } from "../moves/graph-scenes.js";
import { plainStream } from "../moves/picks.js";
import { handOver } from "../ordering.js";
import type { Sketch } from "../sketch.js";
import { buffer, BYTES, type Fault, graphWithOutput, lastOf } from "./props.js";

/** An unsafe call during a capture that forbids it: one on the caller's own thread, or a global one on another. */
function unsafe(callOf: (sketch: Sketch, stream: string) => Op): Fault {
  return (sketch) => {
    const thread = sketch.name("thread");
    const op = { ...callOf(sketch, plainStream(sketch)), thread };
    const stream = plainStream(sketch);
    if (sketch.choices.oneIn(2)) return lastOf(sketch, { op: "capture", stream }, op);
    const [mode, ownMode] = sketch.choices.list(2, () => sketch.choices.pick(["global", "thread-local"] as const));
    return lastOf(sketch, { op: "capture-mode", mode: ownMode, thread }, { op: "capture", stream, mode, thread }, op);
  };
}

/** Captures in relaxed mode, which allows unsafe calls, to test what is forbidden in every mode. */
function inRelaxedCapture(forbidden: (sketch: Sketch, stream: string) => Op): Fault {
  return (sketch) => {
    const stream = sketch.newStream("main", true);
    const op = forbidden(sketch, stream);
    return lastOf(sketch, { op: "capture", stream, mode: "relaxed" }, op);
  };
}

export const CAPTURE_FAULTS: Record<string, Fault> = {
  unsafeSync: unsafe((_, stream) => ({ op: "sync", stream })),
  unsafeAllocation: unsafe((sketch) => ({ op: "alloc", id: sketch.name("b"), bytes: BYTES })),
  unsafeAsyncAllocation: unsafe((sketch, stream) => ({
    op: "alloc",
    id: sketch.name("b"),
    bytes: BYTES,
    kind: "async",
    stream,
  })),
  unsafeDestroy: unsafe((sketch) => ({ op: "destroy", graph: chain(sketch, []) })),
  unsafeRead: unsafe((sketch, stream) => ({ op: "read", from: buffer(sketch, ["device"]), stream })),
  unsafeUpload: unsafe((sketch, stream) => ({
    op: "copy",
    from: buffer(sketch, ["host"]),
    to: buffer(sketch, ["device"]),
    staged: true,
    stream,
  })),
  onTheCapturingStream: inRelaxedCapture((sketch, stream) =>
    sketch.choices.pick<() => Op>([
      () => ({ op: "sync", stream }),
      () => ({ op: "capture", stream }),
      () => ({ op: "destroy", stream }),
      () => ({ op: "read", from: buffer(sketch, ["device"]), stream }),
      () => ({ op: "free", id: buffer(sketch, ["async"]), stream }),
      () => ({ op: "launch", graph: chain(sketch, []), stream }),
    ])(),
  ),
  waitForAnEventFromOutside: inRelaxedCapture((sketch, stream) => {
    const event = sketch.name("event");
    return lastOf(sketch, { op: "record", event }, { op: "wait", event, stream });
  }),
  syncThatIncludesIt: inRelaxedCapture(({ choices }) => ({ op: "sync", ...(choices.oneIn(2) && { context: "main" }) })),
  legacyBesideATiedStream: inRelaxedCapture(() => ({ op: "kernel", stream: "legacy" })),
  ofTheLegacyStream: () => ({ op: "capture", stream: "legacy" }),
  externalOutside: (sketch) => ({ op: "record", event: sketch.name("event"), external: true }),
  eventOfAnEndedCapture(sketch) {
    const event = sketch.name("event");
    chain(sketch, [{ op: "record", event }], { asDraft: false });
    return { op: sketch.choices.pick(["sync", "wait"] as const), event };
  },
  ownMemoryOutside(sketch) {
    const [id, stream] = [sketch.name("b"), plainStream(sketch)];
    sketch.force({ op: "capture", stream }, { op: "alloc", id, bytes: BYTES, kind: "async", stream });
    return { op: "fill", to: id, value: 1 };
  },
  forkNotJoined(sketch) {
    const [stream, fork] = [plainStream(sketch), plainStream(sketch)];
    sketch.force({ op: "capture", stream });
    handOver(sketch, stream, fork);
    return { op: "end-capture", graph: sketch.name("graph"), stream };
  },
  endedElsewhere(sketch) {
    const stream = plainStream(sketch);
    const wrong = sketch.choices.oneIn(2) ? { stream, thread: sketch.name("thread") } : {};
    return lastOf(sketch, { op: "capture", stream }, { op: "end-capture", graph: sketch.name("graph"), ...wrong });
  },
  childWithItsOwnMemory(sketch) {
    const [{ graph }, into] = [graphWithOutput(sketch), sketch.name("draft")];
    return lastOf(sketch, { op: "draft", id: into }, { op: "launch", graph, into });
  },
};
