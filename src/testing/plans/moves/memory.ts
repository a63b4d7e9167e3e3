// Moves that make and free buffers.
import { isReadable, load } from "../../model/contents.js";
import { isMapped } from "../../model/pieces.js";
import { endOf, isBuffer, startOf } from "../../model/things.js";
import type { Sketch } from "../sketch.js";
import { type Move, onBound, onBuffer } from "./picks.js";

function arena(sketch: Sketch): string | undefined {
  const { choices } = sketch;
  const id = sketch.name("arena");
  const align = choices.pick([4, 4, 1, 2, 16, 256, 1024]);
  const bytes = align * Math.max(choices.between(1, 8), Math.ceil(Math.min(4 * sketch.size(), 2 ** 22) / align));
  const kind = choices.pick(["pinned", "device", "managed"] as const);
  const usable = sketch.mix.kinds.includes(kind) ? kind : "device";
  const added = sketch.add({
    op: "arena",
    id,
    bytes,
    kind: usable,
    ...(align === 4 ? {} : { align }),
    ...sketch.context(),
  });
  return added ? id : undefined;
}

export function free(sketch: Sketch, id: string): boolean {
  const { role, memory, children } = sketch.lookUp(id).block;
  if (role === "addresses") {
    for (const { start, bytes } of [...memory.mappings!]) sketch.add({ op: "unmap", from: id, offset: start, bytes });
  }
  const orphans = children.filter(({ freed }) => !freed);
  const isAsync = role === "allocation" && memory.kind === "async";
  const whenIdle = role === "lease" && sketch.choices.oneIn(5);
  if (!sketch.add({ op: "free", id, ...(isAsync && sketch.place()), ...(whenIdle && { whenIdle }) })) return false;
  for (const { name } of orphans) if (sketch.choices.oneIn(2)) sketch.add({ op: "free", id: name });
  return true;
}

export function freeEverything(sketch: Sketch): void {
  for (const id of sketch.liveNames(({ isView }) => !isView)) if (!sketch.lookUp(id).block.freed) free(sketch, id);
}

/** Places a block at the parent's start or just after a live block, so that blocks touch and reuse freed bytes. */
function block(sketch: Sketch): void {
  const { choices } = sketch;
  const parents = sketch.usableNames(sketch.mix.kinds).filter((name) => sketch.lookUp(name).block.children.length > 0);
  const of = parents.length > 0 && !choices.oneIn(4) ? choices.pick(parents) : sketch.buffer();
  if (of === undefined) return;
  const parent = sketch.lookUp(of);
  if (parent.block.memory.recording) return;
  const live = parent.block.children.filter(({ freed }) => !freed);
  const start = choices.pick([startOf(parent), ...live.map(endOf)]);
  const end = Math.min(startOf(parent) + parent.bytes, ...live.map((each) => each.start).filter((at) => at >= start));
  if (start < startOf(parent) || end < start) return;
  const bytes = Math.ceil((end - start) / choices.between(1, 4));
  const stream = sketch.isRecording && choices.oneIn(2) ? { stream: sketch.stream() } : {};
  sketch.add({ op: "block", id: sketch.name("block"), of, offset: start - startOf(parent), bytes, ...stream });
}

function stamp(sketch: Sketch): void {
  const names = sketch.liveNames(() => true);
  if (names.length === 0) return;
  const of = sketch.choices.list(sketch.choices.between(1, 3), () => sketch.choices.pick(names));
  sketch.add({ op: "stamp", id: sketch.nameToBind("stamp"), of });
}

export const MEMORY_MOVES = {
  alloc(sketch) {
    const { choices, mix, model } = sketch;
    // Never reuse the name of a graph's output: a launch would make that memory live again, with no name to free it by.
    const freed = [...model.names.buffer].filter(([, each]) => each?.block.freed && !each.block.memory.outlives);
    const id = freed.length > 0 && choices.oneIn(3) ? choices.pick(freed)[0] : sketch.name("b");
    if (mix.unknownBytes && choices.oneIn(4))
      return sketch.add({ op: "alloc", id, bytes: sketch.size(), foreign: true });
    const kinds = sketch.isRecording ? (["async", "async", mix.threads ? "device" : "host"] as const) : mix.kinds;
    return sketch.allocate(id, choices.pick(kinds), sketch.size());
  },
  arena,
  reserve(sketch) {
    const { choices } = sketch;
    const arenas = sketch.liveNames(({ block }) => block.role === "arena");
    const name = arenas.length > 0 ? choices.pick(arenas) : arena(sketch);
    if (name === undefined) return;
    const most = Math.ceil(sketch.lookUp(name).bytes / 3);
    const bytes = choices.list(choices.pick([1, 1, 2, 3]), () => most - choices.below(most + 1));
    sketch.add({ op: "reserve", arena: name, ids: bytes.map(() => sketch.name("lease")), bytes });
  },
  block,
  view: onBuffer((sketch, of) => {
    const views = sketch.liveNames((buffer) => buffer.isView);
    const id = views.length > 0 && sketch.choices.oneIn(4) ? sketch.choices.pick(views) : sketch.name("view");
    return { op: "view", id, of, ...sketch.part(of) };
  }),
  free(sketch) {
    const names = sketch.liveNames((buffer) => !buffer.isView);
    if (names.length === 0) return;
    const id = sketch.choices.pick(names);
    const buffer = sketch.lookUp(id);
    // Often read the buffer first, since bytes that are never read are never compared.
    const isWorthReading = isBuffer(buffer.block) && isMapped(buffer) && isReadable(load(buffer));
    if (isWorthReading && sketch.choices.oneIn(2)) sketch.addAsIs({ op: "read", from: id });
    free(sketch, id);
  },
  stamp,
  check: (sketch) => onBound(sketch, "stamp", (name) => ({ op: "check", stamp: name })) || stamp(sketch),
} satisfies Record<string, Move>;
