// What a kernel that did not run is taken to touch. The stand-in has given each address that its PTX uses, with the bytes
// from there to the end of the allocation.
import { quote } from "../../../core/support/index.js";
import type { Owner } from "../memory/address-map.js";
import { type Pointers, Touches } from "../memory/touches.js";
import type { Memory } from "../memory/memory.js";
import type { VirtualMemory } from "../memory/virtual-memory.js";
import type { Verdict } from "../plan.js";
import { type Access, type AccessKind, guessOf, isGuess } from "./accesses.js";
import type { Cuts } from "./cuts.js";
import type { Work } from "./work.js";

export class Assumptions {
  constructor(
    private readonly memory: Memory,
    private readonly virtualMemory: VirtualMemory,
    private readonly cuts: Cuts,
  ) {}

  workOf(name: string, accesses: readonly Access[], pointers: Pointers): Work {
    const touches = new Touches(this.memory, pointers);
    let verdicts: Verdict[] | undefined;
    for (const access of accesses) {
      const owner = touches.ownerOf(access.start);
      const verdict = access.isUnreachable ? this.whyUnreachable(name, access, owner) : undefined;
      if (verdict) (verdicts ??= []).push(verdict);
      else this.add(touches, access, owner);
    }
    return { name, touches, verdicts, ops: [{ op: "call", name, assumed: true, ...touches.lists }] };
  }

  private add(touches: Touches, { kind, start, end, isUnreachable }: Access, owner: Owner | undefined): void {
    // A range that ends at a given pointer stands for a negative index. Limit it to the block that the pointer is in.
    const given = isGuess(kind) && touches.addresses.includes(end) ? touches.ownerOf(end) : undefined;
    if (given?.parent && given.parent.start <= start && start < given.start) return touches.add(kind, given.start, end);
    if (!owner) return isGuess(kind) ? touches.addVariables(kind, start, end) : touches.add(kind, start, end);
    if (isGuess(kind) && !touches.addresses.includes(start)) return this.addReached(touches, kind, start, end, owner);
    // The exact bytes are a guess, but the access is certain, since the memory is freed or out of reach.
    if (isUnreachable || (owner.isFreed && !owner.isPrivate)) {
      return touches.add(kind, start, owner.kind === "addresses" ? end : Math.max(start + 1, owner.end));
    }
    const last = Math.min(end, owner.end);
    // Only a pointer to a buffer's start gives a certain range. In a pool with blocks, it may mean just the first
    // block.
    const isStart = start === owner.start && !owner.blocks;
    const certainEnd = isStart ? Math.min(last, this.cuts.firstPartEnd(owner)) : start;
    if (start < certainEnd) touches.add(kind, start, certainEnd);
    if (certainEnd < last) touches.add(guessOf(kind), certainEnd, last);
  }

  /** Bytes below a pointer, or those that a pointer in memory leads to. */
  private addReached(touches: Touches, kind: AccessKind, start: number, end: number, owner: Owner): void {
    if (owner.isFreed && !owner.parent) touches.name(kind, owner, start, Math.min(end, owner.end));
    else touches.add(kind, start, end);
  }

  /** Undefined if the simulator will report the cause itself: the memory was freed, or is not mapped. */
  private whyUnreachable(name: string, { kind, start }: Access, owner: Owner | undefined): Verdict | undefined {
    const verb = kind === "reads" ? "reads" : "writes";
    if (!owner) {
      return {
        kind: "unknown-pointer",
        name,
        message: `the kernel ${name} ${verb} through a pointer to memory that CUDA did not allocate or register`,
        fix: "Most GPUs crash if it does use that pointer. Give it device, managed or pinned memory.",
      };
    }
    const whole = owner.parent ?? owner;
    const isReserved = whole.kind === "addresses";
    if (owner.isFreed || owner.isDormant || (isReserved && !this.virtualMemory.isAnyMapped(start, 1))) return undefined;
    const remedy = isReserved
      ? "cuMemSetAccess"
      : whole.kind === "async"
        ? "cudaMemPoolSetAccess"
        : "cudaDeviceEnablePeerAccess";
    return {
      kind: isReserved ? "not-device-accessible" : "wrong-context",
      name,
      message: `the kernel ${name} ${verb} ${quote(owner.name)}, to which its GPU has no such access`,
      fix: `Give it access with ${remedy}, or launch it on the GPU that has the memory.`,
      about: [owner.name],
    };
  }
}
