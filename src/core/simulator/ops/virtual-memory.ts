// `addresses`, `pages`, `map`, `grant` and `unmap`.
import type { Op } from "../../plan/op-table.js";
import { formatSize, InputError, quote } from "../../support/index.js";
import { FreedBlock } from "../buffer-names.js";
import { CommandOf } from "../command.js";
import { unknownBytes } from "../contents/sources.js";
import { Fault } from "../findings.js";
import { advice, type Voice } from "../fixes.js";
import { actorOf, raceFix, whichIsAGuess } from "../hazards.js";
import { Mapping, PAGE_BYTES, Pages, spaceOf } from "../memory/address-space.js";
import { Block, type Span } from "../memory/blocks.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";
import { bindBlock, partOf, requireLive, requireUnusedName } from "./buffers.js";
import { countBytes, newMemory, uncountBytes } from "./capacity.js";
import { requireMapped } from "./reach.js";
import type { Rule } from "./rule.js";

function requireWholePages(what: string, bytes: number): void {
  if (bytes % PAGE_BYTES === 0) return;
  const message = `${what} is ${bytes}, which is no multiple of a page of ${formatSize(PAGE_BYTES)}`;
  throw new Fault("misaligned", message, "Round it up to the driver's granularity.");
}

export const addresses: Rule<"addresses"> = {
  resolve(state, op, step) {
    requireUnusedName(state, op.id);
    requireWholePages(`the size of ${quote(op.id)}`, op.bytes);
    const memory = newMemory(state, op, "device", state.mainStream.context);
    return new CommandOf("addresses", step, new Block(op.id, memory, 0, op.bytes, step));
  },
  commit: (state, { subject }) => bindBlock(state, subject),
};

export const pages: Rule<"pages"> = {
  resolve(state, op, step) {
    const context = state.context(op.context);
    requireUnusedName(state, op.id);
    requireWholePages(`the size of ${quote(op.id)}`, op.bytes);
    return new CommandOf("pages", step, new Pages(op.id, newMemory(state, op, "device", context), 0, op.bytes, step));
  },
  commit(state, { subject, step, op }) {
    countBytes(state, subject, step);
    if (op.unknown) subject.store(unknownBytes(subject.bytes), step);
    bindBlock(state, subject);
  },
};

/** Looks up a range of addresses, which may have been freed. */
function addressesNamed(state: State, name: string): Block {
  const binding = state.buffers.get(name);
  if (!(binding instanceof FreedBlock) && (binding as Block).created?.op.op === "addresses") return binding as Block;
  throw new InputError(`${quote(name)} is not a range of addresses. Make one with the op "addresses".`);
}

export const map: Rule<"map"> = {
  resolve(state, op, step) {
    const source = state.buffers.get(op.pages);
    if (!(source instanceof Pages))
      throw new InputError(`${quote(op.pages)} are not pages. Make some with the op "pages".`);
    const range = addressesNamed(state, op.to);
    requireLive(source);
    requireLive(range);
    const { offset, bytes } = partOf(range, op.offset, source.bytes);
    requireWholePages(`the offset in ${quote(range.name)}`, offset);
    const [other] = spaceOf(range)!.mappingsIn(offset, bytes);
    if (!other) return new CommandOf("map", step, new Mapping(range, offset, source, step));
    const message = `${quote(range.name)} has the pages ${quote(other.pages.name)} at bytes ${other.start}..${other.end} already`;
    throw new Fault("already-mapped", message, "Unmap those first, or map elsewhere.", [other.made], [range.created]);
  },
  commit(state, { subject }) {
    spaceOf(subject.addresses)!.add(subject);
    // The blocks there now hold what the pages do, as when two requests share the pages of a prefix.
    subject.addresses.tenancy?.release(subject.start, subject.end);
    state.reachVersion++;
  },
};

function wholeMappings(range: Block, { op, offset, bytes }: Op<"grant" | "unmap">): Mapping[] {
  requireLive(range);
  const span: Span = partOf(range, offset, bytes);
  requireMapped(span);
  const mappings = spaceOf(range)!.mappingsIn(span.offset, span.bytes);
  const cut = mappings.find(({ start, end }) => start < span.offset || end > span.offset + span.bytes);
  if (!cut && mappings.length > 0) return mappings;
  const asked = `the ${op} of bytes ${span.offset}..${span.offset + span.bytes} of ${quote(range.name)}`;
  const message = `${asked} covers ${cut ? `only a part of the mapping at ${cut.start}..${cut.end}` : "no mapping"}`;
  throw new Fault(
    "not-mapped",
    message,
    advice("whole-mappings", "Give the range of one or more whole mappings."),
    cut ? [cut.made] : [],
    [range.created],
  );
}

/**
 * The driver waits for nothing before it ends a mapping or changes its rights. Work that goes through it meanwhile can
 * fault, even if the old rights and the new both allow it.
 */
function reportPendingUse(state: State, mappings: readonly Mapping[], step: Step): void {
  for (const { pages: mapped } of mappings) mapped.settle();
  for (const isGuess of [false, true]) {
    for (const { uses, start, end, addresses: range } of mappings) {
      const earlier = (isGuess ? uses.guesses : uses)?.checkHost(0, 1, state.order.host, true)?.access.step;
      if (!earlier) continue;
      const action = step.op.op === "unmap" ? "unmaps" : "changes the access to";
      const message = (voice: Voice): string =>
        `the host ${action} bytes ${start}..${end} of ${quote(range.name)} while ${actorOf(earlier, voice)} may ` +
        `still be using them${whichIsAGuess(isGuess, false)}`;
      const kind = isGuess ? "possible-race" : "race";
      return state.report(new Fault(kind, message, raceFix(step, earlier, "host"), [earlier], [range.created]), step);
    }
  }
}

export const grant: Rule<"grant"> = {
  resolve(state, op, step) {
    const { gpu } = state.context(op.context);
    const mappings = wholeMappings(addressesNamed(state, op.to), op);
    const changed = mappings.filter(({ rights }) => rights.has(gpu) && rights.get(gpu) !== (op.access ?? "read-write"));
    reportPendingUse(state, changed, step);
    return new CommandOf("grant", step, { mappings, gpu });
  },
  commit(state, { op: { access = "read-write" }, subject: { mappings, gpu } }) {
    for (const { rights } of mappings) {
      if (access === "none") rights.delete(gpu);
      else rights.set(gpu, access);
    }
    state.reachVersion++;
  },
};

export const unmap: Rule<"unmap"> = {
  resolve(state, op, step) {
    const mappings = wholeMappings(addressesNamed(state, op.from), op);
    reportPendingUse(state, mappings, step);
    return new CommandOf("unmap", step, mappings);
  },
  commit(state, { step, subject: mappings }) {
    const space = spaceOf(mappings[0].addresses)!;
    space.lastUnmap = { step, range: { start: mappings[0].start, end: mappings.at(-1)!.end } };
    for (const mapping of mappings) {
      space.remove(mapping);
      releaseIfUnused(state, mapping.pages);
    }
    state.reachVersion++;
  },
};

/** Pages last until they are freed and their last mapping has ended. */
export function releaseIfUnused(state: State, released: Pages): void {
  if (!released.freed || released.mappings.size > 0) return;
  uncountBytes(state, released.memory);
  released.memory.physical.forget();
  released.contents.drop();
}

export function requireNothingMapped(range: Block): void {
  const [mapping] = spaceOf(range)!.mappingsIn(0, range.bytes);
  if (!mapping) return;
  const message = `${quote(range.name)} is freed while the pages ${quote(mapping.pages.name)} are mapped in it`;
  throw new Fault("invalid-free", message, advice("unmap", "Unmap them first."), [mapping.made], [range.created]);
}
