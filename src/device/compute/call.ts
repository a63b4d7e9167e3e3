import { DTYPES } from "../../core/dtypes/dtypes.js";
import type { Op } from "../../core/plan/op-table.js";
import type { Payload } from "../../core/simulator/executor.js";
import { misalignment } from "../memory/addresses.js";
import { allOf, isUsable, type TypedTarget } from "../memory/allocation.js";
import type { Runtime } from "../session/runtime.js";
import { streamField } from "../session/scheduler.js";

export interface Call {
  readonly name: string;
  readonly reads: readonly TypedTarget[];
  readonly writes: readonly TypedTarget[];
  readonly stream: string;
  /** What each buffer must start on, beside its own element's size. */
  readonly align?: number;
}

/** Queues a kernel or a library's work. A misaligned element would fault the GPU for good, so it never gets there. */
export function call({ session, scheduler }: Runtime, work: Call, payload: Payload): boolean {
  const { name, reads, writes, stream, align = 1 } = work;
  const all = [...reads, ...writes];
  const boundaryOf = ({ dtype }: TypedTarget): number => Math.max(align, DTYPES[dtype].bytes);
  const common = all.reduce((least, buffer) => Math.min(least, boundaryOf(buffer)), all.length > 0 ? 256 : 1);
  const namesOf = (buffers: readonly TypedTarget[]): string[] => buffers.map(({ target }) => target.name);
  const op: Op<"call"> = {
    op: "call",
    name,
    reads: namesOf(reads),
    writes: namesOf(writes),
    align: common > 1 ? common : undefined,
    stream: streamField(stream),
  };

  // What the op's one `align` shows is left to the simulator, so that the saved plan has the finding too.
  const isLeftToSimulator = all.some(
    ({ target }) => !isUsable(target) || (hasKnownBase(target) && misalignment(target, common)),
  );
  for (const buffer of isLeftToSimulator ? [] : all) {
    const fault = buffer.target.bytes > 0 && misalignment(buffer.target, boundaryOf(buffer));
    if (fault) return session.refuse(op, fault);
  }
  const accessesOf = (buffers: readonly TypedTarget[]) => buffers.map(({ target }) => allOf(target));
  return scheduler.enqueue(op, stream, accessesOf(reads), accessesOf(writes), payload);
}

function hasKnownBase({ allocation }: TypedTarget["target"]): boolean {
  return allocation.arena !== undefined || allocation.baseOffset % 256 === 0;
}
