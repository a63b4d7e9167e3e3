import type { Op } from "../../../core/plan/op-table.js";
import type { FindingKind } from "../../../core/simulator/index.js";
import { PAGE_BYTES } from "../../model/things.js";
import { chain } from "../moves/graph-scenes.js";
import { free } from "../moves/memory.js";
import { plainStream } from "../moves/picks.js";
import type { Sketch } from "../sketch.js";
import { CAPTURE_FAULTS } from "./captures.js";
import { block, buffer, BYTES, deviceCodeOn, type Fault, graphWithOutput, itselfOrView, lastOf } from "./props.js";
import { launching, otherContext, queuedWriting, reading, twinMappings, undefinedBuffer, view } from "./props.js";
import { RACES } from "./races.js";

/** An arena with two free holes of `BYTES` each. */
function splitArena(sketch: Sketch): string {
  const [arena, ids] = [sketch.name("arena"), sketch.choices.list(3, () => sketch.name("lease"))];
  sketch.force({ op: "arena", id: arena, bytes: 3 * BYTES });
  sketch.force({ op: "reserve", arena, ids, bytes: [BYTES, BYTES, BYTES] });
  for (const id of [ids[0], ids[2]]) sketch.force({ op: "free", id });
  return arena;
}

/** Captures a graph that uses a mapping, breaks the mapping with `spoil`, and returns the graph's launch. */
function launchOnSpoiltPages(sketch: Sketch, spoil: (range: string) => Op): Op {
  const { range, windows } = twinMappings(sketch);
  return lastOf(sketch, spoil(range), launching(sketch, deviceCodeOn(sketch, windows[0], "main")));
}

/** A managed buffer for a device with no concurrent access. The sync lets the host write it with no finding. */
function quietManaged(sketch: Sketch): string {
  sketch.force({ op: "sync" });
  return buffer(sketch, ["managed"]);
}

function ofMemory(sketch: Sketch): Op {
  const stream = sketch.newStream(otherContext(sketch));
  return deviceCodeOn(sketch, buffer(sketch, ["device", "async"]), stream);
}

/** `fault` is passed a name for the second GPU. A plan for one GPU gets a different `wrong-context` fault instead. */
function onTwoGpus(fault: (sketch: Sketch, context: string) => Op): Fault {
  return (sketch) => (sketch.mix.gpus > 1 ? fault(sketch, sketch.name("context")) : ofMemory(sketch));
}

/** Each kind of finding, with each separate way to get it. */
export const FAULTS: Record<FindingKind, Record<string, Fault>> = {
  "invalid-free": {
    ofAView: (sketch) => ({ op: "free", id: view(sketch, buffer(sketch), sketch.choices.below(BYTES)) }),
    ofMappedAddresses: (sketch) => ({ op: "free", id: twinMappings(sketch).range }),
    beforeTheFirstLaunch: (sketch) => ({ op: "free", id: graphWithOutput(sketch).output }),
  },
  "double-free": {
    ofABuffer(sketch) {
      const id = buffer(sketch);
      free(sketch, id);
      return { op: "free", id };
    },
    ofABlockThatWentWithItsParent(sketch) {
      const pool = buffer(sketch, ["device"]);
      const id = block(sketch, pool);
      return lastOf(sketch, { op: "free", id: pool }, { op: "free", id }, { op: "free", id });
    },
    ofAnOutput(sketch) {
      const { graph, output: id } = graphWithOutput(sketch);
      return lastOf(sketch, { op: "launch", graph }, { op: "free", id }, { op: "free", id });
    },
  },
  "use-after-free": {
    ofABuffer(sketch) {
      const owner = buffer(sketch);
      const name = itselfOrView(sketch, owner);
      free(sketch, owner);
      return sketch.choices.pick<() => Op>([
        () => reading(sketch, name, "main"),
        () => queuedWriting(sketch, name, "main"),
        () => ({ op: "view", id: sketch.name("view"), of: name }),
        () => ({ op: "stamp", id: sketch.name("stamp"), of: [name] }),
      ])();
    },
    ofABlockThatWentWithItsParent(sketch) {
      const pool = buffer(sketch, ["device"]);
      const to = block(sketch, pool);
      return lastOf(sketch, { op: "free", id: pool }, { op: "fill", to, value: 1 });
    },
    ofAnOutputThatIsNotLive: (sketch) => reading(sketch, graphWithOutput(sketch).output, "main"),
  },
  "stale-graph": {
    byAFree(sketch) {
      const name = buffer(sketch);
      const launch = launching(sketch, deviceCodeOn(sketch, itselfOrView(sketch, name), "main"));
      if (sketch.choices.oneIn(2)) sketch.add(launch);
      free(sketch, name);
      if (sketch.choices.oneIn(2)) sketch.force({ op: "alloc", id: name, bytes: BYTES });
      return launch;
    },
    byTheFreeOfABlock(sketch) {
      const id = block(sketch, buffer(sketch));
      return lastOf(sketch, { op: "free", id }, launching(sketch, { op: "fill", to: id, value: 1 }));
    },
    byAnUnmap: (sketch) => launchOnSpoiltPages(sketch, (from) => ({ op: "unmap", from, bytes: PAGE_BYTES })),
    byALostEvent(sketch) {
      const event = sketch.name("event");
      const graph = chain(sketch, [{ op: "record", event, external: true }]);
      return lastOf(sketch, sketch.choices.oneIn(2) ? { op: "destroy", event } : { op: "event", id: event }, {
        op: "launch",
        graph,
      });
    },
    byAnOutputThatIsNotLive: (sketch) => launching(sketch, { op: "kernel", reads: [graphWithOutput(sketch).output] }),
    ofABlockThatALaunchOverwrote(sketch) {
      const [of, id] = [buffer(sketch, ["device"]), sketch.name("block")];
      const scratch = { op: "block", id, of, offset: 0, bytes: BYTES } as const;
      const graph = chain(sketch, [scratch, { op: "fill", to: id, value: 1 }, { op: "free", id }], { asDraft: false });
      const to = block(sketch, of, sketch.choices.below(BYTES));
      return lastOf(sketch, { op: "fill", to, value: 2 }, { op: "launch", graph }, reading(sketch, to, "main"));
    },
  },
  "out-of-bounds": {
    ofARange(sketch) {
      const name = itselfOrView(sketch, buffer(sketch));
      const offset = sketch.choices.below(BYTES + 1);
      const bytes = BYTES - offset + sketch.choices.pick([1, 4, 2 ** 32]);
      return sketch.choices.pick<() => Op>([
        () => ({ op: "fill", to: name, value: 1, offset, bytes }),
        () => ({ op: "read", from: name, offset, bytes }),
        () => ({ op: "write", to: name, seed: 1, offset: offset + bytes }),
        () => ({ op: "view", id: sketch.name("view"), of: name, offset, bytes }),
        () => ({ op: "block", id: sketch.name("block"), of: name, offset, bytes }),
        () => ({ op: "call", reads: [{ of: name, offset, bytes }] }),
        () => ({ op: "copy", from: buffer(sketch), to: name, toOffset: offset, bytes }),
      ])();
    },
    ofTheLastRow: (sketch) => ({ op: "fill", to: buffer(sketch), value: 1, bytes: 5, rows: 3, pitch: 14 }),
    ofAMap(sketch) {
      const { range, pages } = twinMappings(sketch);
      return { op: "map", pages, to: range, offset: 2 * PAGE_BYTES };
    },
  },
  "size-mismatch": {
    ofACopy: (sketch) => ({
      op: "copy",
      from: buffer(sketch),
      to: buffer(sketch),
      toOffset: sketch.choices.between(1, BYTES),
    }),
  },
  "overlapping-copy": {
    throughAView(sketch) {
      const from = buffer(sketch);
      const bytes = sketch.choices.between(1, BYTES / 2);
      return { op: "copy", from, to: view(sketch, from, sketch.choices.below(bytes)), bytes };
    },
    onOneRow(sketch) {
      const from = buffer(sketch);
      return { op: "copy", from, to: from, toOffset: 4, bytes: 4, rows: 3, fromPitch: 8, toPitch: 10 };
    },
    throughTwoMappings(sketch) {
      const [from, to] = twinMappings(sketch).windows;
      return { op: "copy", from, to };
    },
  },
  "overlapping-blocks": {
    ofOneParent(sketch) {
      const [of, offset] = [buffer(sketch), sketch.choices.below(BYTES)];
      block(sketch, of, offset);
      return { op: "block", id: sketch.name("block"), of: itselfOrView(sketch, of), offset: 0, bytes: offset + 1 };
    },
  },
  misaligned: {
    work(sketch) {
      const to = buffer(sketch);
      return sketch.choices.pick<() => Op>([
        () => ({ op: "fill", to, value: 1, width: 4, offset: sketch.choices.between(1, 3), bytes: 8 }),
        () => ({ op: "fill", to, value: 1, width: 2, bytes: 7 }),
        () => ({ op: "fill", to, value: 1, width: 4, bytes: 4, rows: 2, pitch: 6 }),
        () => ({ op: "kernel", reads: [view(sketch, to, sketch.choices.between(1, 15))], align: 16 }),
      ])();
    },
    size: (sketch) => ({ op: sketch.choices.pick(["addresses", "pages"] as const), id: sketch.name("b"), bytes: 4096 }),
    map(sketch) {
      const { range, pages } = twinMappings(sketch);
      return { op: "map", pages, to: range, offset: 4096 };
    },
  },
  "not-mapped": {
    access(sketch) {
      const { range, windows } = twinMappings(sketch);
      return lastOf(sketch, { op: "unmap", from: range }, reading(sketch, windows[1], "main"));
    },
    partOfAMapping(sketch) {
      const [{ range }, bytes] = [twinMappings(sketch), sketch.choices.pick([0, 4096, PAGE_BYTES + 4096])];
      return sketch.choices.oneIn(2) ? { op: "unmap", from: range, bytes } : { op: "grant", to: range, bytes };
    },
  },
  "already-mapped": {
    again(sketch) {
      const { range, pages } = twinMappings(sketch);
      return { op: "map", pages, to: range, offset: PAGE_BYTES * sketch.choices.below(2) };
    },
  },
  "not-device-accessible": {
    hostMemory: (sketch) => deviceCodeOn(sketch, itselfOrView(sketch, buffer(sketch, ["host"])), "main"),
    withAGrantToRead(sketch) {
      const { range, windows } = twinMappings(sketch);
      return lastOf(sketch, { op: "grant", to: range, access: "read" }, queuedWriting(sketch, windows[0], "main"));
    },
    atALaunch: (sketch) => launchOnSpoiltPages(sketch, (to) => ({ op: "grant", to, access: "none" })),
  },
  "not-host-accessible": {
    inACallback: (sketch) => ({
      op: "callback",
      [sketch.choices.pick(["reads", "writes"])]: [buffer(sketch, ["device", "async"])],
    }),
  },
  "not-managed": {
    otherMemory(sketch) {
      const of = buffer(sketch, ["device", "pinned", "host"]);
      return sketch.choices.oneIn(2) ? { op: "advise", of, advice: "read-mostly" } : { op: "prefetch", of };
    },
  },
  "wrong-context": {
    ofMemory,
    ofAPeerOnTheSameGpu: onTwoGpus((sketch, context) =>
      lastOf(sketch, { op: "context", id: context }, { op: "peer-access", of: "main", context }),
    ),
    withOtherPeerAccess: onTwoGpus((sketch, context) => {
      const access = sketch.choices.pick([{ of: context }, { of: "main", context, pool: true }]);
      sketch.force({ op: "gpu", id: context }, { op: "peer-access", ...access });
      return deviceCodeOn(sketch, buffer(sketch, ["device"]), sketch.newStream(context));
    }),
    atALaunchAfterPeerAccessEnded: onTwoGpus((sketch, context) => {
      const access = { op: "peer-access", of: "main", context } as const;
      sketch.force({ op: "gpu", id: context }, access);
      const launch = launching(sketch, deviceCodeOn(sketch, buffer(sketch, ["device"]), sketch.newStream(context)));
      return lastOf(sketch, { ...access, disable: true }, launch);
    }),
    ofAGraph: (sketch) => ({
      op: "launch",
      graph: chain(sketch, [{ op: "kernel" }]),
      stream: sketch.newStream(otherContext(sketch)),
    }),
    ofAnEvent(sketch) {
      const event = sketch.name("event");
      return lastOf(sketch, { op: "event", id: event, context: otherContext(sketch) }, { op: "record", event });
    },
  },
  "illegal-in-capture": CAPTURE_FAULTS,
  "update-mismatch": {
    withOtherNodes(sketch) {
      const fill = { op: "fill", to: buffer(sketch), value: 1 } as const;
      const others = sketch.choices.pick([[], [fill, fill], [{ op: "kernel" }], [{ ...fill, bytes: 0 }]] as const);
      return { op: "update", graph: chain(sketch, [fill]), from: chain(sketch, others) };
    },
  },
  "unfreed-graph-memory": {
    launchedTwice(sketch) {
      const { graph } = graphWithOutput(sketch);
      return lastOf(sketch, { op: "launch", graph }, { op: "launch", graph });
    },
  },
  "out-of-memory": {
    ofTheGpu: (sketch) => ({
      op: sketch.choices.pick(["alloc", "pages"] as const),
      id: sketch.name("b"),
      bytes: 2 ** 50,
    }),
    ofAnArena(sketch) {
      const ids = sketch.choices.list(3, () => sketch.name("lease"));
      return { op: "reserve", arena: splitArena(sketch), ids, bytes: [BYTES, BYTES, sketch.choices.below(BYTES)] };
    },
  },
  fragmented: {
    arena: (sketch) => ({
      op: "reserve",
      arena: splitArena(sketch),
      ids: [sketch.name("lease")],
      bytes: [BYTES + sketch.choices.between(1, BYTES)],
    }),
  },
  race: RACES,
  "uninitialized-read": {
    ofNewMemory(sketch) {
      let name = undefinedBuffer(sketch);
      sketch.force({ op: "write", to: name, seed: 1, bytes: sketch.choices.below(BYTES) });
      if (sketch.choices.oneIn(3)) {
        const to = buffer(sketch, ["device"]);
        sketch.force({ op: "copy", from: name, to });
        name = to;
      }
      return sketch.choices.oneIn(4)
        ? launching(sketch, { op: "kernel", reads: [name] })
        : reading(sketch, name, "main");
    },
    ofANewBlock: (sketch) => reading(sketch, block(sketch, buffer(sketch)), "main"),
    betweenRows(sketch) {
      const to = undefinedBuffer(sketch, ["device"]);
      return lastOf(sketch, { op: "fill", to, value: 1, bytes: 15, rows: 2, pitch: 17 }, reading(sketch, to, "main"));
    },
    byAtomics: (sketch) => ({ op: "call", atomics: [undefinedBuffer(sketch)] }),
    byACallback: (sketch) => ({ op: "callback", reads: [undefinedBuffer(sketch, ["pinned", "host"])] }),
  },
  "managed-while-busy": {
    byTheHost(sketch) {
      const from = quietManaged(sketch);
      const touch: Op = sketch.choices.oneIn(2) ? { op: "read", from } : { op: "callback", reads: [from] };
      return lastOf(sketch, { op: "kernel", stream: plainStream(sketch) }, touch);
    },
    byAKernel: (sketch) =>
      lastOf(sketch, { op: "callback", reads: [quietManaged(sketch)] }, { op: "kernel", stream: plainStream(sketch) }),
  },
  "call-in-callback": { call: () => ({ op: "callback", calls: "cudaFree" }) },
  leak: {
    ofABuffer: (sketch) => ({
      op: "alloc",
      id: sketch.name("b"),
      bytes: sketch.size(),
      kind: sketch.choices.pick(sketch.mix.kinds),
    }),
    ofVirtualMemory: (sketch) => ({
      op: sketch.choices.pick(["addresses", "pages"] as const),
      id: sketch.name("b"),
      bytes: PAGE_BYTES,
    }),
  },
  "invalid-call": { byVerdict: () => ({ op: "call", name: "cuMemFree", verdict: "invalid-call" }) },
};
