// From a buffer's name to checked bytes.
import { count, InputError, quote } from "../../support/index.js";
import { type Binding, FreedBlock } from "../buffer-names.js";
import { Fault } from "../findings.js";
import { advice, whereOf } from "../fixes.js";
import type { Stream } from "../handles.js";
import { Pages } from "../memory/address-space.js";
import { Arena, Block, GraphBlock, type Span } from "../memory/blocks.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";
import { requireAllocated } from "./graph-memory.js";

/** Whether the block was freed with `held` and `on` is a draft's stream, whose nodes may still name the block. */
const isHeldFor = (state: State, binding: Binding, on: Stream | undefined): boolean =>
  state.captureOn(on)?.mode === "draft" && !(binding instanceof FreedBlock) && binding.block.isHeld;

/**
 * The span that a name stands for. It may be freed memory in two cases: a view, which the caller checks with
 * `requireUsable`, and a block that is held for the draft on the stream `on`.
 */
export function lookUp(state: State, name: string, on?: Stream): Span {
  const binding = state.buffers.get(name);
  if (binding instanceof Arena) {
    throw new InputError(
      `${quote(name)} is an arena, not a buffer. Take a lease from it with "reserve", and use that.`,
    );
  }
  if (binding instanceof Pages) {
    throw new InputError(
      `${quote(name)} are pages, not a buffer. Put them into "addresses" with "map", and use those.`,
    );
  }
  if (isHeldFor(state, binding, on)) return binding as Span;
  if (binding instanceof FreedBlock || !binding.isView || binding.block.missing) requireLive(binding);
  return binding as Span;
}

export function requireNotLost({ name, block }: Span): void {
  if (block.missing !== "lost") return;
  const message = `${quote(name)} was allocated in a capture that failed, so it never existed`;
  throw new Fault("use-after-free", message, "Allocate it again.");
}

export function requireLive(binding: Binding): asserts binding is Span {
  const { name } = binding;
  const owner = binding instanceof FreedBlock ? binding : binding.block;
  if (!(binding instanceof FreedBlock) && binding.block.missing) {
    requireNotLost(binding);
    const message = `the ArrayBuffer under ${quote(name)} was transferred or detached`;
    const fix = "Free the buffer first. A WebAssembly memory detaches its ArrayBuffer when it grows.";
    throw new Fault("use-after-free", message, fix, [binding.block.created]);
  }
  if (!owner.freed) return;
  const subject = name === owner.name ? quote(name) : `${quote(name)} is a view of ${quote(owner.name)}, which`;
  const { freed, created } = owner;
  const { op } = freed;
  const parent = op.op === "free" && op.id !== owner.name ? `, with ${quote(op.id)}` : "";
  throw new Fault(
    "use-after-free",
    (voice) => `${subject} was freed${whereOf(freed, voice)}${parent}`,
    advice("free-later", "Move the free after this line, or allocate again and use the new memory."),
    [freed],
    [created],
  );
}

/** A part of a buffer; by default, all from `offset` on. */
export function partOf(buffer: Span, offset = 0, bytes = buffer.bytes - offset): Span {
  if (offset === 0 && bytes === buffer.bytes) return buffer;
  if (offset <= buffer.bytes && bytes <= buffer.bytes - offset) return buffer.part(offset, bytes);
  throw pastTheEnd(buffer, offset, bytes);
}

export function pastTheEnd(buffer: Span, offset: number, bytes: number): Fault {
  const asked = bytes > 0 ? `bytes ${offset}..${BigInt(offset) + BigInt(bytes)} reach` : `offset ${offset} is`;
  const message = `${asked} past the end of ${quote(buffer.name)}, which has ${count(buffer.bytes, "byte")}`;
  return new Fault("out-of-bounds", message, { kind: "shorten" }, [buffer.block.created]);
}

/** `on` is the stream of an op that a capture would record. */
export function requireUsable(state: State, span: Span, on?: Stream): void {
  if (!isHeldFor(state, span, on)) requireLive(span);
  if (span.memory.graphLocal) requireAllocated(span, state.captureOn(on));
}

export function liveBuffer(state: State, name: string, on?: Stream): Span {
  const buffer = lookUp(state, name, on);
  if (buffer.isView || buffer.memory.graphLocal) requireUsable(state, buffer, on);
  return buffer;
}

export function requireUnusedName(state: State, name: string): void {
  const previous = state.buffers.previous(name);
  if (!(previous instanceof Block) || previous.freed) return;
  if (previous instanceof GraphBlock && previous.isDormant) return;
  const kind = previous instanceof Arena ? "arena" : "buffer";
  throw new InputError(
    `The ${kind} ${quote(name)} of line ${previous.created.line} is still live. Free it first, or use another name.`,
  );
}

export function bindBlock(state: State, block: Block): void {
  state.buffers.set(block.name, block);
  if (block.mustFree) state.liveBuffers++;
}

export function endBlock(state: State, block: Block, step: Step): void {
  block.freed = step;
  state.addresses.noteFree(block);
  if (block.mustFree) state.liveBuffers--;
}
