// Validates the ops of a hand-written case. A run skips steps that it cannot take, so a typo would go unnoticed.
import { InputError, quote, requireChoice } from "../../core/support/index.js";
import type { Traits } from "./adapter.js";
import { alignOption, type Contract, wholeOption } from "./options.js";
import type { AllocatorOp } from "./types.js";

/** What an allocator needs for each op. */
const NEEDS = {
  allocate: undefined,
  reserve: undefined,
  free: undefined,
  use: "streams",
  sync: "streams",
  complete: "streams",
  retain: "counts",
  "refuse-segments": "segments",
  trim: "trim",
} as const satisfies Record<AllocatorOp["op"], keyof Traits | undefined>;

function checkNumbers(op: AllocatorOp, name: string, contract: Contract): void {
  const { stream, align, count } = op as { stream?: unknown; align?: unknown; count?: unknown };
  if (stream !== undefined || op.op === "use" || op.op === "complete") {
    wholeOption(`${name}.stream`, stream, 0, contract.streams - 1);
  }
  if (align !== undefined) alignOption(`${name}.align`, align, contract.align);
  if (op.op === "complete" || op.op === "refuse-segments")
    wholeOption(`${name}.count`, count, op.op === "complete" ? 1 : 0);
}

/** Validates the ops, and returns the size of the largest request. */
export function checkOps(ops: readonly AllocatorOp[], contract: Contract): number {
  if (!Array.isArray(ops)) throw new InputError("ops must be a list.");
  const holders = new Map<string, number>();
  let largest = 0;
  for (const [at, op] of (ops as readonly AllocatorOp[]).entries()) {
    requireChoice(`ops[${at}].op`, op?.op, Object.keys(NEEDS));
    checkNumbers(op, `ops[${at}]`, contract);
    if (op.op === "free" || op.op === "use" || op.op === "retain") {
      const before = holders.get(op.id);
      if (!before) throw new InputError(`ops[${at}] ${op.op}s ${quote(String(op.id))}, which is not live.`);
      holders.set(op.id, before + { free: -1, use: 0, retain: 1 }[op.op]);
    } else if (op.op === "allocate" || op.op === "reserve") {
      const [ids, sizes] = op.op === "allocate" ? [[op.id], [op.bytes]] : [op.ids, op.bytes];
      if (ids?.length !== sizes?.length || !sizes) throw new InputError(`ops[${at}] needs as many ids as bytes.`);
      for (const bytes of sizes) largest = Math.max(largest, wholeOption(`ops[${at}].bytes`, bytes, contract.minBytes));
      for (const id of ids) holders.set(id, 1);
    }
  }
  return largest;
}

export function checkSupport(ops: readonly AllocatorOp[], traits: Traits): void {
  for (const [at, op] of ops.entries()) {
    const { stream, align } = op as { stream?: number; align?: number };
    const needs = [NEEDS[op.op], stream ? "streams" : undefined, align ? "align" : undefined] as const;
    const lacking = needs.find((trait) => trait && !traits[trait]);
    if (lacking) throw new InputError(`ops[${at}] needs an allocator with ${lacking}.`);
  }
}
