import { MIN_BLOCK_BYTES, SMALL_SEGMENT_BYTES } from "../../pytorch/model/sizes.js";
import { DEFAULT_POOL, type SnapshotBlock, type SnapshotSegment } from "../../pytorch/snapshot.js";
import { damaged, Folded } from "../pickle/value-stack.js";
import { checkedAddress } from "./addresses.js";
import { checkedBytes, type SnapshotFolder } from "./folder.js";

export type Dict = Map<unknown, unknown>;

export function numberIn(dict: Dict, key: string, fallback = NaN): number {
  const value = dict.get(key) ?? fallback;
  return typeof value === "number" ? value : NaN;
}

function handleIn(dict: Dict | undefined, key: string): number {
  const value = dict?.get(key);
  return value instanceof Folded ? value.handle : 0;
}

function dictsIn(list: unknown, what: string): Dict[] {
  if (Array.isArray(list) && list.every((item) => item instanceof Map)) return list as Dict[];
  throw damaged(`its ${what} are not a list of dicts`);
}

function blocksOf(segment: Dict, address: number, bytes: number, folder: SnapshotFolder): SnapshotBlock[] {
  const blocks: SnapshotBlock[] = [];
  // PyTorch 2.0 gives a block no address. In every version the blocks tile their segment in order.
  let end = address;
  for (const block of dictsIn(segment.get("blocks") ?? [], "blocks")) {
    const blockBytes = checkedBytes(numberIn(block, "size"));
    const start = checkedAddress(numberIn(block, "address", end));
    if (start < end || start + blockBytes > address + bytes)
      throw damaged("a block lies outside its place in a segment");
    end = start + blockBytes;
    if (block.get("state") === "inactive" || blockBytes < MIN_BLOCK_BYTES) continue;
    const history = block.get("history");
    const latest = Array.isArray(history) && history[0] instanceof Map ? (history[0] as Dict) : undefined;
    const requestedBytes = numberIn(block, "requested_size", latest ? numberIn(latest, "real_size") : blockBytes);
    blocks.push({
      address: start,
      bytes: blockBytes,
      requestedBytes: Math.min(checkedBytes(requestedBytes), blockBytes),
      pending: block.get("state") !== "active_allocated",
      stack: folder.stackIndex(handleIn(block, "frames") || handleIn(latest, "frames")),
    });
  }
  return blocks;
}

/** The final segments of each device, by address. */
export function segmentsByDevice(list: unknown, folder: SnapshotFolder): Map<number, SnapshotSegment[]> {
  const byDevice = new Map<number, SnapshotSegment[]>();
  for (const segment of dictsIn(list, "segments")) {
    const device = numberIn(segment, "device", 0);
    if (!Number.isSafeInteger(device) || device < 0) throw damaged("a segment's device is no whole number");
    const address = checkedAddress(numberIn(segment, "address"));
    const bytes = checkedBytes(numberIn(segment, "total_size"));
    const blocks = blocksOf(segment, address, bytes, folder);
    // A pickle can name one list of blocks many times over, at almost no cost in its own size.
    folder.values.keep((segment.get("blocks") as unknown[] | undefined)?.length ?? 0);
    if (!byDevice.has(device)) byDevice.set(device, []);
    byDevice.get(device)!.push({
      address,
      bytes,
      stream: folder.streamIndex(numberIn(segment, "stream", 0)),
      pool: Math.max(folder.poolIndex(handleIn(segment, "segment_pool_id")), DEFAULT_POOL),
      small: segment.has("segment_type") ? segment.get("segment_type") === "small" : bytes === SMALL_SEGMENT_BYTES,
      expandable: segment.get("is_expandable") === true,
      blocks,
    });
  }
  for (const segments of byDevice.values()) {
    segments.sort((a, b) => a.address - b.address);
    const overlaps = (segment: SnapshotSegment, index: number): boolean =>
      index > 0 && segment.address < segments[index - 1].address + segments[index - 1].bytes;
    if (segments.some(overlaps)) throw damaged("two of its segments overlap");
  }
  return byDevice;
}
