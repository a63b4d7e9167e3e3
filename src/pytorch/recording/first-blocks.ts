import { roundedBytes, SMALL_BLOCK_BYTES } from "../model/sizes.js";
import { type AddressRange, RangeSet, type Span } from "../spans.js";
import type { Context } from "./releases.js";

export interface FirstBlock extends AddressRange {
  /** Its row in the requests. */
  readonly id: number;
}

/**
 * The blocks that were live before the first event, by address. Events give only the requested size, but a large block
 * also holds any remainder that was too small to split off, and that shows in where its neighbours start.
 */
export function firstBlocks({ requests, settings }: Context, firstSpans: readonly Span[]): FirstBlock[] {
  const segments = new RangeSet<Span>();
  for (const span of firstSpans) segments.add(span);
  const unsure: (AddressRange & { block: FirstBlock })[] = [];

  const blocks = requests.first.map((id, index) => {
    const address = requests.address[id];
    const knownBytes = requests.finalBytes.get(id);
    const block = { id, address, bytes: knownBytes ?? roundedBytes(requests.requestedBytes[id], settings) };
    const segment = segments.find(address);
    if (knownBytes !== undefined || !segment || segment.small || segment.expandable) return block;
    const nextAddress = index + 1 < requests.first.length ? requests.address[requests.first[index + 1]] : Infinity;
    const roomBytes = Math.min(nextAddress, segment.address + segment.bytes) - address;
    if (roomBytes - block.bytes <= SMALL_BLOCK_BYTES || block.bytes >= settings.maxSplitBytes) block.bytes = roomBytes;
    else unsure.push({ address: address + block.bytes, bytes: SMALL_BLOCK_BYTES + 1, block });
    return block;
  });

  const tails = new RangeSet(unsure);
  for (let id = 0; id < requests.address.length && unsure.length > 0; id++) {
    const block = tails.find(requests.address[id])?.block;
    if (block && requests.startEvent[id] < requests.endEvent[block.id])
      block.bytes = requests.address[id] - block.address;
  }
  return blocks;
}
