import { bytesOf } from "../../../core/dtypes/convert.js";
import { DTYPES, type HostArray } from "../../../core/dtypes/dtypes.js";
import type { Patch } from "../../../core/simulator/index.js";
import { newHostArray, requireUnchanged } from "../../memory/scope-arrays.js";
import { bitsOf, type Elements } from "./elements.js";

/** Among this many floats of random bits, one equals the sentinel by chance in about one launch of a million. */
const LEAST_LUCKY_LENGTH = 4096;
/** If more floats than this still hold the sentinel, chance cannot explain it: the twin did not write them. */
const MOST_LUCKY = 4;

/** For each element, 1 if its bits differ. Undefined if none do. Both arrays start their buffers. */
function changesBetween(before: HostArray, after: HostArray): Uint8Array | undefined {
  const { length, byteLength, BYTES_PER_ELEMENT: size } = before;
  const words = Math.floor(byteLength / 4);
  const old = new Int32Array(before.buffer, 0, words);
  const now = new Int32Array(after.buffer, 0, words);
  let word = 0;
  while (word < words && old[word] === now[word]) word++;
  if (word === words && byteLength % 4 === 0) return undefined;
  const changes = new Uint8Array(length);
  if (size >= 4) {
    for (const shift = size === 8 ? 1 : 0; word < words; word++)
      if (old[word] !== now[word]) changes[word >>> shift] = 1;
    return changes;
  }
  if (size === 2) {
    for (; word < words; word++) {
      const bits = old[word] ^ now[word];
      changes[2 * word] = bits & 0xffff ? 1 : 0;
      changes[2 * word + 1] = bits >>> 16 ? 1 : 0;
    }
  } else {
    // The sum carries into a byte's top bit if any of its lower ones is set.
    for (const flags = new Int32Array(changes.buffer, 0, words); word < words; word++) {
      const bits = old[word] ^ now[word];
      flags[word] = ((((bits & 0x7f7f7f7f) + 0x7f7f7f7f) | bits) >>> 7) & 0x01010101;
    }
  }
  for (let index = (4 * words) / size; index < length; index++) if (before[index] !== after[index]) changes[index] = 1;
  return changes.includes(1) ? changes : undefined;
}

/** A real typed array for a twin, whose writes are found by comparing it with a copy from before the run. */
export class WholeArray {
  readonly array: HostArray;
  private readonly shown: HostArray;
  private readonly hasBlanks: boolean;
  /** For each element, 1 if the twin wrote it. Undefined if the twin wrote nothing. */
  private written: Uint8Array | undefined = undefined;

  constructor(
    readonly elements: Elements,
    private readonly sentinel: number,
  ) {
    this.array = newHostArray(elements.dtype, elements.length);
    this.hasBlanks = elements.load(0, this.array, sentinel);
    this.shown = this.array.slice();
  }

  /** Call this after the twin's run. */
  finish(): void {
    const { elements, shown, array } = this;
    this.written = changesBetween(shown, array);
    if (this.written && !elements.isWritable) requireUnchanged(bytesOf(shown), bytesOf(array), elements.name);
    if (!elements.writesUnderBlocks) return;
    const [written, wasBlank] = [this.flags(), this.blankTest()];
    for (let index = 0; index < written.length; index++) if (!wasBlank(index)) written[index] = 1;
  }

  /** Whether an element that still shows the sentinel may have been written, with that very value. */
  get isAmbiguous(): boolean {
    const { isWritable, dtype, length } = this.elements;
    const { isFloat } = DTYPES[dtype];
    if (!isWritable || !this.hasBlanks || (isFloat && length < LEAST_LUCKY_LENGTH)) return false;
    const [written, wasBlank] = [this.flags(), this.blankTest()];
    let survivors = 0;
    for (let index = written.indexOf(0); index >= 0 && index < length; index++) {
      if (written[index] === 1 || !wasBlank(index)) continue;
      if (!isFloat) return true;
      if (++survivors > MOST_LUCKY) return false;
    }
    return survivors > 0;
  }

  /** Merges in the writes found by a second run, which used the other sentinel. */
  addWritesOf({ written: more }: WholeArray): void {
    if (!more) return;
    const written = this.flags();
    for (let index = more.indexOf(1); index >= 0 && index < more.length; index++) written[index] |= more[index];
  }

  addPatches(patches: Patch[]): void {
    const { array, written, elements } = this;
    if (!written) return;
    const { chunkLength } = elements;
    for (let index = elements.hasRanges ? written.indexOf(1) : -1; index >= 0;) {
      const outside = elements.firstOutside(index, Math.min(index + chunkLength, written.length));
      if (outside === index) throw elements.outsideError("writes", index);
      index = written.indexOf(1, outside);
    }
    if (array.length <= chunkLength) return elements.addPatches(0, array, written, patches);
    for (let index = written.indexOf(1); index >= 0;) {
      const first = index - (index % chunkLength);
      const end = first + chunkLength;
      elements.addPatches(first, array.subarray(first, end), written.subarray(first, end), patches);
      index = written.indexOf(1, end);
    }
  }

  private flags(): Uint8Array {
    return (this.written ??= new Uint8Array(this.elements.length));
  }

  private blankTest(): (index: number) => boolean {
    const bits = bitsOf(this.shown);
    const step = bits.length / this.shown.length;
    const [sentinel] = bits.slice(0, 1).fill(this.sentinel);
    return (index) => this.hasBlanks && bits[index * step] === sentinel;
  }
}
