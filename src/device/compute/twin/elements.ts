import { bytesOf, decode, encode } from "../../../core/dtypes/convert.js";
import { type Dtype, DTYPES, type HostArray, isNarrowFloat } from "../../../core/dtypes/dtypes.js";
import type { Patch, Rope, Span } from "../../../core/simulator/index.js";
import { InputError, quote } from "../../../core/support/index.js";
import { type Operand, touchedBy } from "../operands.js";

/** Arrays are loaded on demand, and stored, in chunks of this size. */
export const CHUNK_BYTES = 4096;

/**
 * Bit patterns that a twin sees in elements with no known value, truncated or repeated to the element's size. As f32 or
 * f64, each is a NaN that arithmetic on numbers never produces. The two differ at every element size.
 */
export const SENTINELS = [0x7ffda3c7, 0x7ffa5c38] as const;

type Bits = Uint8Array | Uint16Array | Int32Array;

/** The same memory as integers, which compare bit for bit. An 8-byte element becomes two integers. */
export function bitsOf({ buffer, byteOffset, byteLength, BYTES_PER_ELEMENT: size }: HostArray): Bits {
  const Bits = size === 1 ? Uint8Array : size === 2 ? Uint16Array : Int32Array;
  return new Bits(buffer as ArrayBuffer, byteOffset, byteLength / Bits.BYTES_PER_ELEMENT);
}

/** Declared elements, from `start` to before `end`, with what they held when the twin began. */
interface Segment {
  readonly start: number;
  readonly end: number;
  readonly span: Span;
  readonly contents: Rope;
}

/** One buffer of a launch, as the elements that the kernel's pointer indexes. */
export class Elements {
  readonly name: string;
  readonly dtype: Dtype;
  readonly length: number;
  /** The size of an element in the twin's array, where a narrow float takes 4 bytes. */
  readonly hostBytes: number;
  readonly hasRanges: boolean;
  /** Sorted and disjoint. */
  private readonly segments: Segment[] = [];
  private readonly storedBytes: number;

  constructor(
    operand: Operand,
    readonly isWritable: boolean,
  ) {
    const { target, dtype, parts } = operand;
    const size = (this.storedBytes = DTYPES[dtype].bytes);
    this.name = target.name;
    this.dtype = dtype;
    this.length = target.bytes / size;
    this.hostBytes = DTYPES[dtype].HostArray.BYTES_PER_ELEMENT;
    this.hasRanges = parts !== undefined;
    let covered = 0;
    for (const part of touchedBy(operand).sort((one, other) => one.offset - other.offset)) {
      const first = (part.offset - target.offset) / size;
      const [start, end] = [Math.max(first, covered), first + part.bytes / size];
      if (start >= end) continue;
      const span = start === first ? part : part.part((start - first) * size, (end - start) * size);
      this.segments.push({ start, end, span, contents: span.load() });
      covered = end;
    }
  }

  get byteLength(): number {
    return this.length * this.hostBytes;
  }

  get chunkLength(): number {
    return CHUNK_BYTES / this.hostBytes;
  }

  /**
   * Whether the twin may write a pool that has blocks placed in it. Such a write defines a new block's bytes even if it
   * stores the value that the pool already holds, which comparing arrays would not reveal.
   */
  get writesUnderBlocks(): boolean {
    return this.isWritable && this.segments.some(({ span }) => span.block.tenancy);
  }

  /** Whether a `Proxy` must see each access: a real array hides stray reads, and writes of an unchanged value. */
  get needsWatching(): boolean {
    return this.hasRanges || this.writesUnderBlocks;
  }

  /** Fills `values` with the elements from `first` on. Returns whether any had no known value, and got the sentinel. */
  load(first: number, values: HostArray, sentinel: number): boolean {
    const { dtype, storedBytes: size } = this;
    let bits: Bits | undefined;
    const lanes = this.hostBytes === 8 ? 2 : 1;
    const blank = (start: number, end: number): void => {
      if (start < end) (bits ??= bitsOf(values)).fill(sentinel, start * lanes, end * lanes);
    };
    let done = 0;
    this.eachPart(first, first + values.length, (segment, start, end) => {
      const contents = segment.contents.slice((start - segment.start) * size, (end - start) * size);
      const at = start - first;
      const into = end - start === values.length ? values : values.subarray(at, end - first);
      const stored = isNarrowFloat(dtype) ? new Uint8Array(contents.bytes) : bytesOf(into);
      contents.copyTo(stored, 0);
      if (isNarrowFloat(dtype)) decode(stored, dtype, into as Float32Array);
      for (const { offset, bytes, state } of contents.state === "known" ? [] : contents.spans()) {
        if (state !== "known") blank(at + Math.floor(offset / size), at + Math.ceil((offset + bytes) / size));
      }
      blank(done, at);
      done = end - first;
    });
    blank(done, values.length);
    return bits !== undefined;
  }

  /** Appends patches for the `values` flagged in `written`. `values` is at most a chunk, from element `first`. */
  addPatches(first: number, values: HostArray, written: Uint8Array, patches: Patch[]): void {
    const { dtype, storedBytes: size } = this;
    this.eachPart(first, first + values.length, (segment, start, end) => {
      const isAll = end - start === values.length;
      const flags = isAll ? written : written.subarray(start - first, end - first);
      if (!flags.includes(1)) return;
      const part = isAll ? values : values.subarray(start - first, end - first);
      patches.push({
        span: segment.span.part((start - segment.start) * size, (end - start) * size),
        data: isNarrowFloat(dtype) ? encode(part, dtype) : bytesOf(part).slice(),
        written: flags.includes(0) ? flags : undefined,
      });
    });
  }

  /** The first element from `start` on that is not declared. */
  firstOutside(start: number, end: number): number {
    let next = start;
    this.eachPart(start, end, (_, from, to) => void (from === next && (next = to)));
    return next;
  }

  outsideError(verb: "reads" | "writes", index: number): InputError {
    return new InputError(
      `The twin ${verb} element ${index} of ${quote(this.name)}, which is outside the ranges or pages that the launch ` +
        "declares. Races are checked only inside them, so declare all that the kernel touches.",
    );
  }

  private eachPart(start: number, end: number, visit: (segment: Segment, start: number, end: number) => void): void {
    const { segments } = this;
    let next = 0;
    for (let past = segments.length; next < past;) {
      const middle = (next + past) >>> 1;
      if (segments[middle].end <= start) next = middle + 1;
      else past = middle;
    }
    for (; next < segments.length && segments[next].start < end; next++)
      visit(segments[next], Math.max(start, segments[next].start), Math.min(end, segments[next].end));
  }
}
