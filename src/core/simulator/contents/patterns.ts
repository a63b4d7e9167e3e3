import { wasmBase64 } from "../../wasm/generated/patterns.js";
import { instantiate } from "../../wasm/instantiate.js";
import type { Rope } from "./rope.js";

interface PatternExports {
  memory: WebAssembly.Memory;
  SCRATCH_BYTES: WebAssembly.Global;
  patternWord(seed: bigint, index: number): bigint;
  writePattern(seed: bigint, firstWord: number, words: number): void;
  absorb(digest: bigint, key: bigint, firstWord: number, words: number): bigint;
}

interface Engine {
  readonly wasm: PatternExports;
  readonly scratch: Uint8Array;
}

export const WORD_BYTES = 8;

function startEngine(): Engine {
  const wasm = instantiate<PatternExports>(wasmBase64);
  const scratchBytes = wasm.SCRATCH_BYTES.value as number;
  wasm.memory.grow(Math.ceil(scratchBytes / 2 ** 16));
  return { wasm, scratch: new Uint8Array(wasm.memory.buffer, 0, scratchBytes) };
}

// Loading a digest's input may generate a pattern, so the two jobs need separate scratch memory.
let patternEngine: Engine | undefined;
let digestEngine: Engine | undefined;

export function patternWord(seed: bigint, index: number): bigint {
  return (patternEngine ??= startEngine()).wasm.patternWord(seed, index);
}

/** Fills `target` with the pattern of `seed`, from `offset` on. */
export function loadPattern(seed: bigint, target: Uint8Array, offset: number): void {
  const { wasm, scratch } = (patternEngine ??= startEngine());
  for (let done = 0; done < target.length;) {
    const skipped = (offset + done) % WORD_BYTES;
    const bytes = Math.min(target.length - done, scratch.length - skipped);
    wasm.writePattern(seed, (offset + done - skipped) / WORD_BYTES, Math.ceil((skipped + bytes) / WORD_BYTES));
    target.set(scratch.subarray(skipped, skipped + bytes), done);
    done += bytes;
  }
}

/** What these bytes of a kernel's input add to its digest. They start on a word, and end on one or with the input. */
export function sumOfWords(input: Rope, key: bigint, start: number, end: number): bigint {
  const { wasm, scratch } = (digestEngine ??= startEngine());
  let sum = 0n;
  for (let offset = start; offset < end; offset += scratch.length) {
    const bytes = Math.min(scratch.length, end - offset);
    input.copyTo(scratch.subarray(0, bytes), offset);
    scratch.fill(0, bytes, bytes + WORD_BYTES);
    sum = wasm.absorb(sum, key, offset / WORD_BYTES, Math.ceil(bytes / WORD_BYTES));
  }
  return sum;
}
