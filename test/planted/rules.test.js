// One bug for each rule of docs/rules.md that ordering.test.js does not cover, in the order of that page.
import { Fault } from "../../src/core/simulator/findings.js";
import { BranchedLaunches } from "../../src/core/simulator/graphs/branched-launches.js";
import { Capture } from "../../src/core/simulator/graphs/capture.js";
import { Graph } from "../../src/core/simulator/graphs/graph.js";
import { ManagedGate } from "../../src/core/simulator/managed-gate.js";
import { AddressSpace } from "../../src/core/simulator/memory/address-space.js";
import { Physical } from "../../src/core/simulator/memory/physical.js";
import { Tenancy } from "../../src/core/simulator/memory/tenancy.js";
import { UnreturnedBytes } from "../../src/core/simulator/memory/unreturned.js";
import { RULES } from "../../src/core/simulator/ops/rules.js";
import { History } from "../../src/core/simulator/ordering/history.js";
import { AS_WORK } from "../../src/core/simulator/ordering/legacy-rule.js";
import { StreamOrder } from "../../src/core/simulator/ordering/stream-order.js";
import { State } from "../../src/core/simulator/state.js";
import { patch, testSimulatorBugs } from "./simulator-bugs.js";

const needing = (needs, bug) => ({ ...bug, needs });

/** `bug` gets the real half of the op's rule, then its arguments. */
const inRule = (name, half, bug) =>
  needing(
    name,
    patch(RULES[name], half, (real, _, ...args) => bug(real, ...args)),
  );

/** The rule takes the op to have these fields. */
const misreads = (name, fieldsOf) =>
  inRule(name, "resolve", (real, state, op, step) => {
    const misread = { ...op, ...fieldsOf(op, state) };
    return real(state, misread, { ...step, op: misread });
  });

/** The rule's command gets these properties. */
const commands = (name, changesOf) =>
  inRule(name, "resolve", (real, state, op, step) => {
    const command = real(state, op, step);
    return Object.assign(command, changesOf(command, state));
  });

const afterCommit = (name, spoil) =>
  inRule(name, "commit", (real, state, command) => (real(state, command), void spoil(command, state)));

/** While the rule resolves its op, the object that `ownerOf` gives has these properties. */
const pretends = (name, ownerOf, changes) =>
  inRule(name, "resolve", (real, state, op, step) => {
    const owner = ownerOf(state, op) ?? {};
    const before = Object.fromEntries(Object.keys(changes).map((key) => [key, owner[key]]));
    Object.assign(owner, changes);
    try {
      return real(state, op, step);
    } finally {
      Object.assign(owner, before);
    }
  });

/** The op is still skipped, but its finding gets the wrong kind. Catching that proves that a plan reached the rule. */
const misnames = (name, kind) =>
  inRule(name, "resolve", (real, ...args) => {
    try {
      return real(...args);
    } catch (thrown) {
      throw thrown.kind === kind ? new Fault("fragmented", thrown.message, "") : thrown;
    }
  });

const asWork = (name, applies = () => true) =>
  commands(name, (command) => applies(command) && { legacyWaits: AS_WORK });
const alwaysSafe = (name) => pretends(name, (state) => state, { threadModes: { get: () => "relaxed" } });
const wholeBuffers = (ranges) => ranges?.map((range) => range.of ?? range);
const bodyOf = (state, op) => state.graphs.previous(op.graph)?.body;

const ORDER = {
  "a staged write waits for its bytes": misreads("write", () => ({ staged: false })),
  "a staged copy does not wait for its stream": commands("copy", () => ({ isStaged: false })),
  "an empty staged copy waits for its stream": commands("copy", ({ op }) => ({ isStaged: op.staged === true })),
  "an empty copy between host buffers waits for its stream": commands(
    "copy",
    ({ writes: [to], stream }, state) =>
      to.bytes === 0 && to.memory.kind === "pinned" && !state.captureOn(stream) && { hostWaits: stream },
  ),
  "a pageable source is taken in stream order": patch(History, "findWriter", () => undefined),
  "atomics race with one another": misreads("call", ({ writes = [], atomics = [] }) => ({
    writes: [...writes, ...atomics],
    atomics: [],
  })),
  "atomics race with nothing before them": needing(
    "call",
    patch(History, "checkAtomic", () => undefined),
  ),
  "a range stands for its whole buffer": misreads("call", ({ reads }) => ({ reads: wholeBuffers(reads) })),
  "the rows of a fill have no gaps": misreads("fill", () => ({ pitch: undefined })),
  "the rows of a copy's source have no gaps": misreads("copy", () => ({ fromPitch: undefined })),
  "a callback writes nothing": commands("callback", () => ({ writes: [] })),
  "a callback may call CUDA": misreads("callback", () => ({ calls: undefined })),
  "a callback's device memory is misjudged": misnames("callback", "not-host-accessible"),
  "a sync of a context waits for all": needing(
    "sync",
    patch(StreamOrder, "hostWaitsForContext", (_, order) => order.hostWaitsForAll()),
  ),
};

const LEGACY_STREAM = {
  "a record puts its stream behind the legacy one": asWork("record"),
  "an event on a tied stream does not follow the legacy one": patch(StreamOrder, "momentToRecord", (_, __, timeline) =>
    timeline.now(),
  ),
  "an alloc on the legacy stream waits for the tied ones": asWork("alloc", ({ op }) => op.bytes > 0),
  "an empty fill is work": asWork("fill"),
  "a wait on an event that is not recorded is work": asWork("wait", ({ waits }) => !waits?.moment),
  "the launch of an empty graph is work": asWork("launch"),
  "managed memory is never taken early": afterCommit("advise", (_, state) => (state.hasPreferredHost = false)),
  "a small upload waits for its source": commands("copy", ({ step, op }) => ({
    step: { ...step, op: { ...op, rows: 2 } },
  })),
};

const FREEING = {
  "an async free returns its bytes at once": patch(UnreturnedBytes, "add", () => undefined),
  "an async alloc takes no bytes of earlier frees": patch(UnreturnedBytes, "reuse", () => undefined),
  "a stream that orders nothing gets no warning": misreads(
    "free",
    (op, state) => state.buffers.previous(op.id)?.memory?.kind === "device" && { stream: undefined },
  ),
  "pages end with their name": needing(
    "pages",
    afterCommit("free", ({ subject }) => subject.mappings && subject.contents.drop()),
  ),
  "addresses are freed with their mappings": needing(
    "map",
    pretends("free", (state, op) => state.buffers.previous(op.id)?.memory?.space, { mappingsIn: () => [] }),
  ),
};

const inTenancy = (method, bug) => needing("block", patch(Tenancy, method, bug));

const BLOCKS = {
  "a new block has its parent's bytes": inTenancy("claim", (real, tenancy, claim) =>
    claim.written ? real(claim) : tenancy.release(claim.start, claim.end),
  ),
  "a write to the parent defines no block's bytes": inTenancy(
    "release",
    (real, _, start, end, writer) => writer && real(start, end, writer),
  ),
  "blocks may overlap": inTenancy("holderOf", () => undefined),
  "blocks outlive their parent": needing(
    "block",
    inRule("free", "commit", (real, state, command) => (command.subject.tenancy?.live.clear(), real(state, command))),
  ),
  "a block that went with its parent takes no free": needing(
    "block",
    pretends("free", (state, op) => state.buffers.previous(op.id), { isOrphan: false }),
  ),
  "no block is private": afterCommit("block", ({ subject }) => (subject.isPrivate = false)),
  "every block is private": afterCommit("block", ({ subject }) => (subject.isPrivate = true)),
  "a launch overwrites a block unnoticed": inTenancy("claimsIn", (real, _, ...range) =>
    real(...range).filter(({ written }) => !written),
  ),
};

const forgetUses = (name, key) =>
  inRule(name, "resolve", (real, state, op, step) => {
    for (const mapping of state.buffers.previous(op[key])?.memory?.space?.mappingsIn(0, Infinity) ?? []) {
      mapping.pages.settle();
      mapping.uses = new History();
    }
    return real(state, op, step);
  });

const VIRTUAL_MEMORY = {
  "pages may have any size": misreads("pages", ({ bytes }) => ({ bytes: 2 ** 21 * Math.ceil(bytes / 2 ** 21) })),
  "a map replaces a mapping": pretends("map", (state, op) => state.buffers.previous(op.to)?.memory?.space, {
    mappingsIn: () => [],
  }),
  "a grant takes a part of a mapping": misreads("grant", ({ bytes }) => bytes % 2 ** 21 > 0 && { bytes: 2 ** 21 }),
  "an access needs no pages": needing(
    "addresses",
    patch(AddressSpace, "firstGap", () => undefined),
  ),
  "a new mapping is granted": afterCommit("map", ({ subject }, state) =>
    subject.rights.set(state.gpus[0], "read-write"),
  ),
  "a grant to read allows writes": misreads("grant", ({ access }) => access === "read" && { access: "read-write" }),
  "a launch does not look for its pages": needing(
    "addresses",
    pretends("launch", bodyOf, { touchesVirtualMemory: false }),
  ),
  "each mapping has its own races": needing(
    "map",
    patch(AddressSpace, "piecesOf", (real, _, span) =>
      real(span).map((piece) =>
        Object.assign(piece, { memory: (piece.mapping.own ??= { ...piece.memory, physical: new Physical() }) }),
      ),
    ),
  ),
  "two mappings agree within one op": needing(
    "map",
    patch(History, "write", (real, _, start, end, timeline, step) =>
      step.op.op === "map" ? undefined : real(start, end, timeline, step),
    ),
  ),
  "an unmap waits for pending work": forgetUses("unmap", "from"),
  "only a grant that takes access away races": inRule("grant", "resolve", (real, state, op, step) =>
    real(
      (op.access ?? "read-write") === "read-write" ? Object.create(state, { report: { value() {} } }) : state,
      op,
      step,
    ),
  ),
  "a grant waits for pending work": forgetUses("grant", "to"),
};

const SEVERAL_GPUS = {
  "all GPUs share one capacity": needing(
    "gpu",
    patch(State, "newGpu", (real, state, capacity) =>
      Object.assign(real(capacity), state.gpus[0] && { usage: state.gpus[0].usage }),
    ),
  ),
  "only the first GPU has tied streams": needing(
    "gpu",
    misreads("stream", ({ context }) => context && { blocking: false }),
  ),
  "peer access holds in both directions": afterCommit("peer-access", ({ subject: { user, owner } }) =>
    owner.peers.device.add(user),
  ),
  "peer access to a pool is access to all": misreads("peer-access", () => ({ pool: false })),
  "peer access cannot be turned off": misreads("peer-access", () => ({ disable: false })),
  "two contexts of one GPU are misjudged as peers": misnames("peer-access", "wrong-context"),
  "an event belongs to no context": misreads("event", () => ({ context: undefined })),
};

const MANAGED_MEMORY = {
  "managed memory always takes capacity": afterCommit("alloc", (_, state) => (state.gpus[0].evictableBytes = 0)),
  "the host may touch managed memory beside a kernel": patch(ManagedGate, "pass", (real, _, work, timeline, step) =>
    timeline.slot < 0 ? undefined : real(work, timeline, step),
  ),
  "a kernel may run beside a callback": needing(
    "callback",
    patch(ManagedGate, "pass", (real, _, work, timeline, step) =>
      [real(work, timeline, step)].find(() => step.op.op !== "kernel"),
    ),
  ),
};

const CAPTURES = {
  "every capture is global": misreads("capture", () => ({ mode: "global" })),
  "a thread has no mode of its own": misreads("capture-mode", () => ({ mode: "global" })),
  "a global capture leaves other threads alone": misreads(
    "capture",
    ({ mode = "global" }) => mode === "global" && { mode: "thread-local" },
  ),
  "an async alloc is always safe": needing(
    "capture",
    inRule("alloc", "resolve", (real, state, op, step) => {
      const thread = op.kind === "async" ? "safe" : op.thread;
      state.threadModes.set("safe", "relaxed");
      return real(state, { ...op, thread }, step);
    }),
  ),
  "destroying a graph is always safe": alwaysSafe("destroy"),
  "a sync of everything passes a capture by": pretends(
    "sync",
    (state, op) => (!op.stream && !op.event ? state : undefined),
    { captures: new Map() },
  ),
  "any thread may end a capture": misreads("end-capture", (op, state) => ({
    thread: state.captures.get(state.streams.previous(op.stream ?? "main"))?.began.op.thread,
  })),
  "external is allowed outside a capture": misreads(
    "record",
    (_, state) => state.captures.size === 0 && { external: false },
  ),
};

const EXTERNAL_EVENTS = {
  "an external wait waits for nothing": commands("wait", () => ({ external: undefined })),
  "an external record marks the whole launch": patch(BranchedLaunches, "admit", (real, { nodes }, stream, launch) => {
    real(stream, launch);
    for (const { external, step } of nodes)
      if (external && step.op.op === "record") external.latest.moment = stream.timeline.now();
  }),
  "a graph outlives its event": afterCommit("destroy", ({ subject: { event } }) => event && (event.ended = undefined)),
};

const GRAPH_MEMORY = {
  "destroying a graph with live memory gets no warning": afterCommit(
    "destroy",
    ({ subject }, state) =>
      subject.graph && state.warnings.at(-1)?.kind === "orphaned-graph-memory" && state.warnings.pop(),
  ),
  "every graph frees its memory by itself": misreads("end-capture", () => ({ autoFree: true })),
  "a launch races with the free of its memory": needing(
    "launch",
    patch(Physical, "forget", (_, physical) => physical.settle()),
  ),
  "a launch does not look for another graph's memory": pretends("launch", bodyOf, { borrowed: new Map() }),
  "a graph frees no memory of another": afterCommit("free", ({ capture }) => capture?.frees.clear()),
  "a launch needs no room": pretends("launch", bodyOf, { peakLocalBytes: new Map() }),
};

const DRAFTS_AND_UPDATES = {
  "a node follows none of those that it names": needing(
    "draft",
    patch(Capture, "add", (real, capture, work, after, stream) =>
      real(work, capture.mode === "draft" ? [] : after, stream),
    ),
  ),
  "the nodes of a draft run in turn": needing(
    "draft",
    patch(Capture, "add", (real, { mode, nodes }, work, after, stream) =>
      real(work, mode === "draft" ? nodes.slice(-1) : after, stream),
    ),
  ),
  "a child graph is empty": needing(
    "draft",
    patch(Capture, "addChild", (real, _, step, __, after) => real(step, [], after)),
  ),
  "a child graph may allocate": needing("draft", pretends("launch", bodyOf, { hasMemoryNodes: false })),
  "an update changes nothing": needing(
    "update",
    patch(Graph, "update", () => undefined),
  ),
  "an update forgets the graph's launches": afterCommit(
    "update",
    ({ subject: { graph } }) => (graph.lastLaunch = undefined),
  ),
  "an update with other nodes is misjudged": misnames("update", "update-mismatch"),
};

testSimulatorBugs(
  {
    ...{ ...ORDER, ...LEGACY_STREAM, ...FREEING, ...BLOCKS, ...VIRTUAL_MEMORY, ...SEVERAL_GPUS, ...MANAGED_MEMORY },
    ...{ ...CAPTURES, ...EXTERNAL_EVENTS, ...GRAPH_MEMORY, ...DRAFTS_AND_UPDATES },
  },
  { mostCases: 3000, mostOps: 20 },
);
