// `block`, and freeing the blocks in a parent.
import { type Op, threadOf } from "../../plan/op-table.js";
import { InputError, LimitError, quote } from "../../support/index.js";
import { CommandOf } from "../command.js";
import { unknownBytes } from "../contents/sources.js";
import { Fault } from "../findings.js";
import { MAX_BLOCK_DEPTH } from "../limits.js";
import type { Block } from "../memory/blocks.js";
import { GuessedSpan } from "../memory/guessed-span.js";
import { PlacedBlock } from "../memory/placed-blocks.js";
import { Tenancy } from "../memory/tenancy.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";
import { bindBlock, endBlock, lookUp, partOf, requireLive, requireUnusedName } from "./buffers.js";
import type { Rule } from "./rule.js";

function isMadeInCapture(state: State, op: Op<"block">): boolean {
  if (op.stream !== undefined) return state.captures.has(state.stream(op.stream));
  return state.captures.size > 0 && state.openCaptures().some(({ began }) => threadOf(began.op) === threadOf(op));
}

const depthOf = (block: Block): number => (block instanceof PlacedBlock ? depthOf(block.parent) + 1 : 0);

export const block: Rule<"block"> = {
  resolve(state, op, step) {
    requireUnusedName(state, op.id);
    const isPrivate = isMadeInCapture(state, op) || op.private === true;
    const whole = lookUp(state, op.of);
    requireLive(whole);
    if (whole.memory.graphLocal) {
      throw new InputError(`${quote(op.of)} is a graph's own memory, which takes no blocks. Take a view of it.`);
    }
    const { block: parent, offset, bytes } = partOf(whole, op.offset, op.bytes);
    if (depthOf(parent) >= MAX_BLOCK_DEPTH)
      throw new LimitError(`Blocks are nested past the limit of ${MAX_BLOCK_DEPTH}.`);
    const other = parent.tenancy?.holderOf(offset, offset + bytes);
    const startsAs = op.unknown ? "unknown" : op.lenient ? "lenient" : "undefined";
    if (!other)
      return new CommandOf("block", step, new PlacedBlock(op.id, parent, offset, bytes, step, isPrivate, startsAs));
    const [start, end] = [Math.max(offset, other.offset), Math.min(offset + bytes, other.offset + other.bytes)];
    throw new Fault(
      "overlapping-blocks",
      `${quote(op.id)} and the live block ${quote(other.name)} share bytes ${start - parent.offset}..${end - parent.offset} of ${quote(parent.name)}`,
      `The allocator handed these bytes out twice. Free ${quote(other.name)} first, or place the block elsewhere.`,
      [other.created],
    );
  },
  commit(state, { subject, step }) {
    const { parent, offset, bytes, startsAs } = subject;
    subject.settle();
    const tenancy = (parent.tenancy ??= new Tenancy());
    tenancy.hasPrivateBlocks ||= subject.isPrivate;
    // These bytes will have no claim to mask the parent's old contents, so make those unknown.
    if (startsAs !== "undefined")
      new GuessedSpan(parent.part(offset - parent.offset, bytes)).store(unknownBytes(bytes), step);
    tenancy.add(subject, startsAs);
    if (parent instanceof PlacedBlock) parent.parent.tenancy!.isNested = true;
    bindBlock(state, subject);
  },
};

/** Frees the blocks in a parent that is being freed. Their names stay bound, so that a later use gets a finding. */
export function evictTenants(state: State, { tenancy, isHeld }: Block, step: Step): void {
  for (const tenant of (tenancy?.live ?? []) as Iterable<PlacedBlock>) {
    endBlock(state, tenant, step);
    tenant.isOrphan = true;
    tenant.isHeld = isHeld;
    tenancy!.remove(tenant);
    evictTenants(state, tenant, step);
  }
}
