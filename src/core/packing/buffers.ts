import type { Lifetime } from "../lifetimes/lifetime.js";
import { count, describeValue, InputError, LimitError, requireFinite, requireWhole } from "../support/index.js";
import { MAX_BUFFERS } from "../wasm/generated/packing.js";

function requireLifetime(buffer: Lifetime): void {
  const { bytes, start, end, align = 1 } = buffer;
  requireWhole("bytes", bytes);
  requireWhole("align", align, 1);
  requireFinite("start", start);
  if (end === undefined) return;
  requireFinite("end", end);
  if (end <= start) throw new InputError(`end must be after its start, ${start}, not ${end}: the lifetime is empty.`);
}

/** Throws unless the wasm can take these buffers. */
export function requireBuffers(buffers: readonly Lifetime[]): void {
  if (!Array.isArray(buffers)) throw new InputError(`pack takes a list of buffers, not ${describeValue(buffers)}.`);
  if (buffers.length > MAX_BUFFERS) {
    throw new LimitError(`pack takes at most ${count(MAX_BUFFERS, "buffer")}, not ${count(buffers.length, "buffer")}.`);
  }
  let stackedBytes = 0;
  for (let index = 0; index < buffers.length; index++) {
    const buffer: Lifetime = buffers[index];
    if (typeof buffer !== "object" || buffer === null) {
      throw new InputError(`buffers[${index}] must be { bytes, start, end }, not ${describeValue(buffer)}.`);
    }
    try {
      requireLifetime(buffer);
    } catch (error) {
      // The index is added here, so that no message text is built for valid buffers.
      throw error instanceof InputError ? new InputError(`buffers[${index}].${error.message}`) : error;
    }
    stackedBytes += buffer.bytes + ((buffer.align ?? 1) - 1);
  }
  if (stackedBytes > Number.MAX_SAFE_INTEGER) {
    throw new LimitError("The buffers' sizes and alignments add up to more than the limit of 2^53 - 1 bytes.");
  }
}
