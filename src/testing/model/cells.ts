// The contents of memory, one cell for each byte:
//
//    31           10  9     8  7       0
//   ┌───────────────┬─────────┬─────────┐
//   │ writer        │ state   │ value   │   writer: the serial of the stream that stored it last, or 0 for the host
//   └───────────────┴─────────┴─────────┘
import { sha256 } from "@noble/hashes/sha2";
import type { ReadValue } from "../../core/simulator/index.js";
import { fromHex, toHex } from "../../core/support/hex.js";
import { formatSize, LimitError } from "../../core/support/index.js";
import type { Request, Span } from "./things.js";

const UNDEFINED = 0;
const UNKNOWN = 1 << 8;
const KNOWN = 2 << 8;
const STATE = 3 << 8;
const WRITER_SHIFT = 10;
const LARGEST_BLOCK_BYTES = 2 ** 24;
const LONGEST_HEX_BYTES = 256;
const GOLDEN = 0x9e3779b97f4a7c15n;

function cellsOf({ block, offset, bytes }: Span): Int32Array {
  if (block.bytes > LARGEST_BLOCK_BYTES) {
    throw new LimitError(`The byte-by-byte model holds no buffer over ${formatSize(LARGEST_BLOCK_BYTES)}.`);
  }
  block.cells ??= new Int32Array(block.bytes).fill(block.foreign ? UNKNOWN : UNDEFINED);
  return block.cells.subarray(offset, offset + bytes);
}

export const hasUndefined = (span: Span): boolean => cellsOf(span).some((cell) => (cell & STATE) === UNDEFINED);
export const isKnown = (span: Span): boolean => cellsOf(span).every((cell) => (cell & STATE) === KNOWN);

/** Whether a stream other than this one stored any of these bytes. */
export function cameFromOtherStream(span: Span, serial: number): boolean {
  return cellsOf(span).some((cell) => cell >> WRITER_SHIFT !== 0 && cell >> WRITER_SHIFT !== serial);
}

function mix(number: bigint): bigint {
  let z = BigInt.asUintN(64, number);
  z = BigInt.asUintN(64, (z ^ (z >> 30n)) * 0xbf58476d1ce4e5b9n);
  z = BigInt.asUintN(64, (z ^ (z >> 27n)) * 0x94d049bb133111ebn);
  return z ^ (z >> 31n);
}

function pattern(seed: bigint, bytes: number): Uint8Array {
  const words = new DataView(new ArrayBuffer(bytes + 8));
  for (let at = 0; at < bytes; at += 8) words.setBigUint64(at, mix(seed + BigInt(at / 8 + 1) * GOLDEN), true);
  return new Uint8Array(words.buffer, 0, bytes);
}

function kernelDigest(inputs: readonly Span[]): bigint {
  let digest = 0n;
  inputs.forEach((input, index) => {
    const key = mix(BigInt(index + 1) * GOLDEN + BigInt(input.bytes));
    const padded = new Uint8Array(input.bytes + 8);
    padded.set(cellsOf(input));
    const words = new DataView(padded.buffer);
    digest += key;
    for (let at = 0; at < input.bytes; at += 8) {
      digest += mix(words.getBigUint64(at, true) + key + BigInt(at / 8 + 1) * GOLDEN);
    }
  });
  return digest;
}

/** Changes the bytes that an op writes. */
export function store({ op, reads, writes }: Request, writerSerial: number): void {
  const put = (span: Span, cellAt: (index: number) => number): void => {
    const cells = cellsOf(span);
    for (let index = 0; index < cells.length; index++) cells[index] = cellAt(index) | (writerSerial << WRITER_SHIFT);
  };
  const putKnown = (span: Span, values: Uint8Array): void => put(span, (index) => KNOWN | values[index]);
  const putPattern = (span: Span, seed: bigint): void => putKnown(span, pattern(seed, cellsOf(span).length));
  const [target] = writes;

  if (op.op === "alloc") {
    if (target) target.block.cells = undefined;
  } else if (op.op === "write" && op.hex !== undefined) {
    putKnown(target, fromHex(op.hex));
  } else if (op.op === "write" && op.seed !== undefined) {
    putPattern(target, BigInt(op.seed));
  } else if (op.op === "fill") {
    put(target, (index) => KNOWN | ((op.value >>> (8 * (index % (op.width ?? 1)))) & 0xff));
  } else if (op.op === "copy") {
    const source = cellsOf(reads[0]);
    put(target, (index) => source[index] & (STATE | 0xff));
  } else if (op.op === "kernel" && reads.every(isKnown)) {
    const digest = kernelDigest(reads);
    writes.forEach((output, index) => putPattern(output, mix(digest + BigInt(index + 1) * GOLDEN)));
  } else if (op.op !== "free") {
    for (const output of writes) put(output, () => UNKNOWN);
  }
}

export function load(span: Span): ReadValue | undefined {
  if (!isKnown(span)) return undefined;
  const values = Uint8Array.from(cellsOf(span));
  return values.length <= LONGEST_HEX_BYTES ? { hex: toHex(values) } : { digest: toHex(sha256(values)) };
}
