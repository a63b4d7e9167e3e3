import { patternWord, sumOfWords, WORD_BYTES } from "./patterns.js";
import type { Rope } from "./rope.js";

const MOST_REMEMBERED = 8;

/** A cache for one buffer: by key, the contents that a kernel last read from it and their sum. */
export type DigestMemory = Map<bigint, { readonly contents: Rope; readonly sum: bigint }>;

export interface KernelInput {
  readonly contents: Rope;
  /** Undefined for a buffer so small that caching would cost more than it saves. */
  readonly memory: DigestMemory | undefined;
}

/** The ranges, in whole words, outside which the two are sure to hold the same bytes. */
function changedWords(before: Rope, after: Rope): [start: number, end: number][] {
  const ranges: [number, number][] = [];
  for (const [from, to] of before.differences(after)) {
    const start = from - (from % WORD_BYTES);
    const end = Math.min(after.bytes, Math.ceil(to / WORD_BYTES) * WORD_BYTES);
    const last = ranges.at(-1);
    if (last && last[1] >= start) last[1] = end;
    else ranges.push([start, end]);
  }
  return ranges;
}

/** A digest is a sum over words, so an input that changed a little since the last kernel costs only that change. */
function sumOf({ contents, memory }: KernelInput, key: bigint): bigint {
  const last = memory?.get(key);
  const changed = last ? changedWords(last.contents, contents) : [];
  let sum = last?.sum ?? 0n;
  if (last && 2 * changed.reduce((bytes, [start, end]) => bytes + end - start, 0) < contents.bytes) {
    for (const range of changed) sum += sumOfWords(contents, key, ...range) - sumOfWords(last.contents, key, ...range);
  } else sum = sumOfWords(contents, key, 0, contents.bytes);
  if (!last && memory?.size === MOST_REMEMBERED) memory.clear();
  memory?.set(key, { contents, sum });
  return sum;
}

/** The digest of a kernel's inputs. Any deferred kernels that produced those inputs must be resolved first. */
export function kernelDigest(inputs: readonly KernelInput[]): bigint {
  return inputs.reduce((digest, input, index) => {
    const key = patternWord(BigInt(input.contents.bytes), index);
    return digest + key + sumOf(input, key);
  }, 0n);
}
