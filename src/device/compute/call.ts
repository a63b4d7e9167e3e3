import { DTYPES } from "../../core/dtypes/dtypes.js";
import type { BufferRange } from "../../core/plan/fields.js";
import type { Op } from "../../core/plan/op-table.js";
import { AtomicSpan, type Payload, type Span } from "../../core/simulator/index.js";
import type { Access } from "../memory/access.js";
import type { Runtime } from "../session/runtime.js";
import { streamField } from "../session/scheduler.js";
import { type Operand, touchedBy } from "./operands.js";

/** Accesses that `rawAddresses` infers from pointers passed as plain values. A kernel's twin never sees them. */
export interface Extra {
  /** Certain reads. An empty span only checks that its block is live. */
  readonly reads: readonly Span[];
  /** Guessed writes. They turn undefined bytes into unknown ones, and leave known bytes as they are. */
  readonly mayWrite: readonly Span[];
}

export interface Call {
  readonly name: string;
  readonly reads: readonly Operand[];
  readonly writes: readonly Operand[];
  readonly atomics?: readonly Operand[];
  readonly extra?: Extra;
  readonly stream: string;
  /** Each buffer must start on a multiple of this, as well as of its element size. */
  readonly align?: number;
  readonly facts?: Pick<Op<"call">, "gemm" | "elementBytes">;
}

/** How many entries an operand takes in one of the op's lists: one for its start, then one for each part. */
export const entryCount = ({ parts }: Operand): number => 1 + (parts?.length ?? 0);

/** Builds the op's lists of buffers. Build them in the order in which the simulator looks their names up. */
class Entries {
  readonly targets: Span[] = [];
  readonly aligns: number[] = [];

  constructor(private readonly align: number) {}

  ofOperands(operands: readonly Operand[]): BufferRange[] {
    const list: BufferRange[] = [];
    for (const { target, dtype, parts } of operands) {
      const elementBytes = DTYPES[dtype].bytes;
      list.push(this.entry({ target, offset: 0, bytes: parts ? 0 : target.bytes }));
      this.aligns.push(Math.max(this.align, elementBytes));
      for (const part of parts ?? []) {
        list.push(this.entry(part));
        this.aligns.push(elementBytes);
      }
    }
    return list;
  }

  ofSpans(spans: readonly Span[]): BufferRange[] {
    return spans.map(({ block, offset, bytes }) => this.entry({ target: block, offset: offset - block.offset, bytes }));
  }

  private entry({ target, offset, bytes }: Access): BufferRange {
    this.targets.push(target);
    return offset === 0 && bytes === target.bytes ? target.name : { of: target.name, offset, bytes };
  }
}

/**
 * Queues a kernel or a library call, and returns whether it ran. The op states each buffer's alignment, so the
 * simulator stops a misaligned access, which would ruin a real GPU's context.
 */
export function call({ scheduler, session }: Runtime, work: Call, payload: Payload): boolean {
  const { name, stream, align = 1, facts, extra } = work;
  const entries = new Entries(align);
  const { aligns } = entries;
  let reads = entries.ofOperands(work.reads);
  if (extra) {
    reads = reads.concat(entries.ofSpans(extra.reads));
    for (let count = extra.reads.length; count > 0; count--) aligns.push(1);
  }
  const writes = entries.ofOperands(work.writes);
  const atomics = work.atomics?.length ? entries.ofOperands(work.atomics) : undefined;
  const mayWrite = extra?.mayWrite.length ? entries.ofSpans(extra.mayWrite) : undefined;
  const common = aligns.reduce((least, each) => Math.min(least, each), aligns[0] ?? 1);
  const op: Op<"call"> = {
    op: "call",
    name,
    reads,
    writes,
    atomics,
    mayWrite,
    align: common > 1 ? common : undefined,
    aligns: aligns.some((each) => each > common) ? aligns : undefined,
    ...facts,
    stream: streamField(stream),
  };
  if (scheduler.tracksEvents) {
    const atomicSpans = (work.atomics ?? []).flatMap(touchedBy).map((span) => new AtomicSpan(span));
    scheduler.track(stream, {
      reads: work.reads.flatMap(touchedBy).concat(extra?.reads ?? []),
      writes: work.writes.flatMap(touchedBy).concat(atomicSpans),
    });
  }
  return session.apply(op, entries.targets, mayWrite ? { ...payload, sparesKnownBytes: true } : payload) !== undefined;
}
