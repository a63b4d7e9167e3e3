// The bytes that ops store, straight from the formulas of the manual.
import { sha256 } from "@noble/hashes/sha2";
import type { Op } from "../../core/plan/op-table.js";
import type { ReadValue } from "../../core/simulator/index.js";
import { fromHex, toHex } from "../../core/support/hex.js";
import { formatSize, LimitError } from "../../core/support/index.js";
import { bytesIn, type Run, type Span } from "./things.js";

const LARGEST_BYTES = 2 ** 24;
const LONGEST_HEX_BYTES = 256;
const GOLDEN = 0x9e3779b97f4a7c15n;

/** Allocates with padding, so that a last word that is only partly used can be accessed whole. */
function paddedArray(bytes: number): Uint8Array {
  if (bytes > LARGEST_BYTES) throw new LimitError(`The naive model holds no buffer over ${formatSize(LARGEST_BYTES)}.`);
  return new Uint8Array(bytes + 8).subarray(0, bytes);
}

function joined(runs: readonly Run[]): Uint8Array {
  const all = paddedArray(bytesIn(runs));
  let at = 0;
  for (const { values, bytes } of runs) {
    all.set(values!, at);
    at += bytes;
  }
  return all;
}

function mix(number: bigint): bigint {
  let z = BigInt.asUintN(64, number);
  z = BigInt.asUintN(64, (z ^ (z >> 30n)) * 0xbf58476d1ce4e5b9n);
  z = BigInt.asUintN(64, (z ^ (z >> 27n)) * 0x94d049bb133111ebn);
  return z ^ (z >> 31n);
}

function pattern(seed: bigint, bytes: number): Uint8Array {
  const values = paddedArray(bytes);
  const words = new DataView(values.buffer);
  for (let at = 0; at < bytes; at += 8) words.setBigUint64(at, mix(seed + BigInt(at / 8 + 1) * GOLDEN), true);
  return values;
}

function kernelDigest(inputs: readonly Uint8Array[]): bigint {
  let digest = 0n;
  inputs.forEach((input, index) => {
    const key = mix(BigInt(index + 1) * GOLDEN + BigInt(input.length));
    const words = new DataView(input.buffer);
    digest += key;
    for (let at = 0; at < input.length; at += 8) {
      digest += mix(words.getBigUint64(at, true) + key + BigInt(at / 8 + 1) * GOLDEN);
    }
  });
  return digest;
}

/** What goes to each target, given inputs that are wholly known. */
export function valuesOf(
  op: Op<"write" | "fill" | "kernel">,
  inputs: readonly (readonly Run[])[],
  targets: readonly Span[],
): Uint8Array[] {
  if (op.op === "write") return [op.hex === undefined ? pattern(BigInt(op.seed!), targets[0].bytes) : fromHex(op.hex)];
  if (op.op === "fill") {
    return targets.map(({ bytes }) => paddedArray(bytes).map((_, at) => op.value >>> (8 * (at % (op.width ?? 1)))));
  }
  const digest = kernelDigest(inputs.map(joined));
  return targets.map(({ bytes }, index) => pattern(mix(digest + BigInt(index + 1) * GOLDEN), bytes));
}

export function readValueOf(runs: readonly Run[]): ReadValue {
  const values = joined(runs);
  return values.length <= LONGEST_HEX_BYTES ? { hex: toHex(values) } : { digest: toHex(sha256(values)) };
}
