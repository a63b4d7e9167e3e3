// Virtual memory: a range of addresses, and the pages that are mapped in it.
import type { DigestMemory } from "../contents/digest.js";
import type { Rope } from "../contents/rope.js";
import { unknownBytes } from "../contents/sources.js";
import type { SimulatedGpu } from "../handles.js";
import { History } from "../ordering/history.js";
import { type Range, RangeList } from "../ordering/range-list.js";
import type { Step } from "../step.js";
import { Block, Piece, type Region, type Span, type Translation } from "./blocks.js";
import type { Contents } from "./physical.js";

/** The granularity of mappings on every GPU that has them. */
export const PAGE_BYTES = 2 * 2 ** 20;

export class Pages extends Block {
  readonly mappings = new Set<Mapping>();
}

export class Mapping implements Range {
  readonly end: number;
  readonly rights = new Map<SimulatedGpu, "read-write" | "read">();
  /** The work that uses this mapping, each noted as a read of byte 0, so that an `unmap` can check for pending work. */
  readonly uses = new History();

  constructor(
    readonly addresses: Block,
    readonly start: number,
    readonly pages: Pages,
    readonly made: Step,
  ) {
    this.end = start + pages.bytes;
  }
}

/** The mappings in a range of `addresses`. It also serves as the range's contents, which are unknown where unmapped. */
export class AddressSpace implements Translation, Contents {
  digests: DigestMemory | undefined = undefined;
  lastUnmap: { readonly step: Step; readonly range: Range } | undefined = undefined;
  private readonly mappings = new RangeList<Mapping>();

  get lastWriteLine(): number {
    return this.mappingsIn(0, Infinity).reduce((line, { pages }) => Math.max(line, pages.contents.lastWriteLine), 0);
  }

  /** The mappings that overlap this range, in order. */
  mappingsIn(offset: number, bytes: number): Mapping[] {
    const found: Mapping[] = [];
    if (bytes === 0) return found;
    for (let each = this.mappings.seek(offset); each && each.start < offset + bytes; each = this.mappings.next()) {
      found.push(each);
    }
    return found;
  }

  /** The offset of the first of these bytes that is not mapped. */
  firstGap({ offset, bytes }: Region): number | undefined {
    let reached = offset;
    for (const { start, end } of this.mappingsIn(offset, bytes)) {
      if (start > reached) break;
      reached = end;
    }
    return reached < offset + bytes ? reached : undefined;
  }

  add(mapping: Mapping): void {
    this.mappings.seek(mapping.start);
    this.mappings.insert(mapping);
    mapping.pages.mappings.add(mapping);
  }

  remove(mapping: Mapping): void {
    this.mappings.seek(mapping.start);
    this.mappings.remove();
    mapping.pages.mappings.delete(mapping);
  }

  piecesOf(span: Span): Piece[] {
    return this.partsOf(span.offset, span.bytes).map(
      ({ mapping, inPages, bytes }) => new Piece(span, mapping.pages.memory, inPages, bytes, mapping),
    );
  }

  load(offset: number, bytes: number): Rope {
    return this.partsOf(offset, bytes).reduce(
      (all, part) => all.replace(part.inRange, part.mapping.pages.contents.load(part.inPages, part.bytes)),
      unknownBytes(bytes),
    );
  }

  store(offset: number, all: Rope, step: Step): void {
    for (const { mapping, inRange, inPages, bytes } of this.partsOf(offset, all.bytes)) {
      mapping.pages.contents.store(inPages, all.slice(inRange, bytes), step);
      for (const other of mapping.pages.mappings) {
        if (other !== mapping) other.addresses.tenancy?.release(other.start + inPages, other.start + inPages + bytes);
      }
    }
  }

  drop(): void {
    this.digests = undefined;
  }

  private partsOf(offset: number, bytes: number): MappedPart[] {
    return this.mappingsIn(offset, bytes).map((mapping) => {
      const [start, end] = [Math.max(offset, mapping.start), Math.min(offset + bytes, mapping.end)];
      return { mapping, inRange: start - offset, inPages: start - mapping.start, bytes: end - start };
    });
  }
}

/** The part of a range that one mapping covers: its offset in the range, its offset in the pages, and its length. */
interface MappedPart {
  readonly mapping: Mapping;
  readonly inRange: number;
  readonly inPages: number;
  readonly bytes: number;
}

export const spaceOf = ({ memory }: Region): AddressSpace | undefined => memory.space as AddressSpace | undefined;
