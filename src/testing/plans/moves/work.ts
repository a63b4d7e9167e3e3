// Moves that touch bytes.
import type { BufferRange } from "../../../core/plan/fields.js";
import type { MemoryKind, Op } from "../../../core/plan/op-table.js";
import { toHex } from "../../../core/support/hex.js";
import { isOnDevice, isOnHost } from "../../model/things.js";
import type { Sketch } from "../sketch.js";
import { freshBuffer, type Move, onBuffer, readBack, smallSize } from "./picks.js";

const LONGEST_HEX_BYTES = 48;
const LOCATIONS = ["device", "host"] as const;

function someBuffers(sketch: Sketch, counts: readonly number[], kinds: readonly MemoryKind[]): string[] {
  const { choices } = sketch;
  return choices.list(choices.pick(counts), () => sketch.buffer(kinds)).filter((name) => name !== undefined);
}

function someRanges(sketch: Sketch, counts: readonly number[], kinds: readonly MemoryKind[]): BufferRange[] {
  return someBuffers(sketch, counts, kinds).map((of) => (sketch.choices.oneIn(2) ? { of, ...sketch.part(of) } : of));
}

const deviceVisible = ({ mix }: Sketch): MemoryKind[] => mix.kinds.filter((kind) => kind !== "host");
const alignment = ({ choices }: Sketch): { align?: number } =>
  choices.oneIn(6) ? { align: 2 ** choices.below(9) } : {};
/** How many outputs a `call` or `callback` has. Their bytes are unknown and cannot be compared, so mostly none. */
const outputCounts = ({ mix }: Sketch): number[] => (mix.unknownBytes ? [1, 1, 2, 0] : [0]);

function fill(sketch: Sketch, to: string): Op {
  const { choices } = sketch;
  const width = choices.pick([1, 1, 2, 4] as const);
  const part = sketch.part(to, width);
  const op = {
    op: "fill",
    to,
    value: choices.below(256 ** width),
    ...(width > 1 && { width }),
    ...part,
    ...sketch.place(),
  } as const;
  if (!sketch.mix.pitched || choices.oneIn(3)) return op;
  const rows = choices.pick([2, 3, 5, 1, 0]);
  const words = Math.floor((part.bytes ?? sketch.lookUp(to).bytes - (part.offset ?? 0)) / width / (rows || 1));
  return { ...op, rows, bytes: width * (words - choices.below(words)), pitch: width * words };
}

function copy(sketch: Sketch): void {
  const [from, to] = [sketch.buffer(), sketch.buffer()];
  if (from === undefined || to === undefined) return;
  const { choices, mix } = sketch;
  const [source, target] = [sketch.lookUp(from), sketch.lookUp(to)];
  const canBeStaged = source.block.memory.kind === "host" && !isOnHost(target.block.memory.kind);
  const staging = canBeStaged ? sketch.staging() : {};
  const op = {
    op: "copy",
    from,
    to,
    ...staging,
    ...(staging.staged ? { stream: sketch.stream() } : sketch.place()),
  } as const;
  const most = Math.min(source.bytes, target.bytes) >> (from === to ? 1 : 0);
  if (mix.pitched && !choices.oneIn(3)) return void sketch.add({ ...op, ...rowsOfCopy(sketch, from, to, most) });

  const bytes = choices.oneIn(2) ? sketch.length(most) : most;
  const toTheEnd = from !== to && choices.oneIn(4);
  const offsetIn = (size: number): number => (toTheEnd ? size - bytes : choices.below(size - bytes + 1));
  sketch.add({
    ...op,
    fromOffset: offsetIn(source.bytes),
    toOffset: offsetIn(target.bytes),
    ...(toTheEnd ? {} : { bytes }),
  });
}

function rowsOfCopy(sketch: Sketch, from: string, to: string, mostBytes: number): Partial<Op<"copy">> {
  const { choices } = sketch;
  const rows = choices.pick([2, 3, 4, 7, 1]);
  const bytes = Math.floor(sketch.length(mostBytes) / rows);
  // The rows of the two ends take turns, and share no byte.
  if (from === to) return { rows, bytes, toOffset: bytes, fromPitch: 2 * bytes, toPitch: 2 * bytes };
  const [[fromPitch, fromOffset], [toPitch, toOffset]] = [from, to].map((name) => {
    const size = sketch.lookUp(name).bytes;
    const pitch = choices.between(bytes, Math.floor(size / rows));
    return [pitch, choices.below(size - (rows - 1) * pitch - bytes + 1)];
  });
  return { rows, bytes, fromOffset, toOffset, ...(fromPitch > bytes && { fromPitch }), toPitch };
}

function write(sketch: Sketch, to: string): Op {
  const { choices } = sketch;
  const part = sketch.part(to);
  const op = { op: "write", to, stream: sketch.stream(), ...sketch.staging() } as const;
  if (sketch.mix.unknownBytes && choices.oneIn(5)) return { ...op, unknown: true, ...part };
  const bytes = part.bytes ?? sketch.lookUp(to).bytes - (part.offset ?? 0);
  if (bytes > LONGEST_HEX_BYTES || !choices.oneIn(2)) {
    return { ...op, seed: choices.word() * choices.between(1, 2 ** 21), ...part };
  }
  const hex = toHex(Uint8Array.from(choices.list(bytes, () => choices.below(256))));
  return { ...op, offset: part.offset ?? 0, hex };
}

/** The host may change the source as soon as the call returns, while the bytes are still on their way. */
function stagedUpload(sketch: Sketch): void {
  const to = sketch.buffer(["device", "async"]);
  if (to === undefined) return;
  const bytes = sketch.length(sketch.lookUp(to).bytes);
  const from = freshBuffer(sketch, bytes, "host");
  sketch.add({ op: "copy", from, to, bytes, staged: true, stream: sketch.stream() });
  sketch.add(sketch.choices.oneIn(3) ? { op: "free", id: from } : { op: "write", to: from, seed: 1000 });
  if (sketch.choices.oneIn(2)) readBack(sketch, to);
}

/** Passes bytes between tied streams around a light op (an empty transfer or an alloc), which may not order them. */
function lightOps(sketch: Sketch): void {
  const { choices } = sketch;
  const bytes = smallSize(sketch);
  const [from, to] = [
    freshBuffer(sketch, bytes, choices.pick(["device", "pinned"] as const)),
    freshBuffer(sketch, bytes),
  ];
  const streams = ["legacy", sketch.newStream("main", true), sketch.newStream("main", true)];
  const stream = (): string => choices.pick(streams);
  const scratch = sketch.name("b");
  sketch.add({ op: "fill", to: from, value: choices.below(256), stream: stream() });
  sketch.add(
    choices.pick<Op>([
      { op: "fill", to, value: 0, bytes: 0, stream: stream() },
      { op: "copy", from, to, bytes: 0, stream: stream() },
      { op: "read", from: to, bytes: 0, stream: stream() },
      { op: "write", to, hex: "", stream: stream(), ...sketch.staging() },
      { op: "alloc", id: scratch, bytes, kind: "async", stream: stream() },
    ]),
  );
  const hasScratch = sketch.model.names.buffer.has(scratch);
  if (hasScratch) sketch.add({ op: "copy", from, to: scratch, stream: stream() });
  sketch.add({ op: "copy", from: hasScratch ? scratch : from, to, stream: stream() });
  if (hasScratch) sketch.add({ op: "free", id: scratch, stream: stream() });
  sketch.add({ op: "read", from: to, stream: stream() });
}

export const WORK_MOVES = {
  fill: onBuffer(fill),
  copy,
  kernel(sketch) {
    const reads = someBuffers(sketch, [1, 1, 2, 2, 3, 0], deviceVisible(sketch));
    const writes = someBuffers(sketch, [1, 1, 1, 2, 3, 0], deviceVisible(sketch));
    sketch.add({ op: "kernel", reads, writes, ...alignment(sketch), ...sketch.place() });
  },
  call(sketch) {
    const [reads, writes, atomics] = [[1, 2, 0], outputCounts(sketch), outputCounts(sketch)].map((counts) =>
      someRanges(sketch, counts, deviceVisible(sketch)),
    );
    const op = { op: "call", name: "gemm", reads, writes, atomics, ...alignment(sketch) } as const;
    sketch.add({ ...op, ...sketch.place() });
    // Atomics need no order among themselves.
    if (atomics.length > 0) sketch.add({ op: "call", atomics, ...sketch.place() });
  },
  callback(sketch) {
    const kinds = [...sketch.mix.kinds.filter((kind) => !isOnDevice(kind)), "pinned" as const];
    const [reads, writes] = [[1, 2, 0], outputCounts(sketch)].map((counts) => someRanges(sketch, counts, kinds));
    sketch.add({ op: "callback", reads, writes, ...sketch.place() });
  },
  read: onBuffer((sketch, from) => ({ op: "read", from, ...sketch.part(from), stream: sketch.stream() })),
  write: onBuffer(write),
  advise: onBuffer(
    (sketch, of) => {
      const advice = sketch.choices.pick(["read-mostly", "preferred-location", "accessed-by"] as const);
      const location = sketch.choices.pick(LOCATIONS);
      return { op: "advise", of, advice, location, unset: sketch.choices.oneIn(4), ...sketch.part(of) };
    },
    ["managed"],
  ),
  prefetch: onBuffer(
    (sketch, of) => {
      const location = sketch.choices.pick(LOCATIONS);
      return { op: "prefetch", of, location, ...sketch.part(of), stream: sketch.stream() };
    },
    ["managed"],
  ),
  stagedUpload,
  lightOps,
} satisfies Record<string, Move>;
