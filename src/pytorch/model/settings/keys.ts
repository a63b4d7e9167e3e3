import { MIB } from "../../../core/support/index.js";
import type { TorchVersion } from "../versions.js";
import { NEW_PARSER, type Tokens } from "./tokens.js";
import { type AllocatorSettings, DIVISION_RANGES, OWN_SEGMENT_BYTES } from "./values.js";

/** Reads a key's value, and returns the settings that it changes. Keys for host memory or locking change none. */
type Reader = (tokens: Tokens, soFar: AllocatorSettings) => Partial<AllocatorSettings>;

/** PyTorch clamps sizes too, at a higher value. No request is this large, and sums of smaller sizes stay exact. */
const MAX_MEGABYTES = 2 ** 30;

const hasOneBit = (value: bigint): boolean => value > 0n && (value & (value - 1n)) === 0n;

function megabytes(tokens: Tokens, leastBytes: number, why = ""): number {
  const least = leastBytes / MIB;
  const value = tokens.whole(`a whole number of MiB, ${least} or more${why}`, (value) => value >= least);
  return Math.min(value, MAX_MEGABYTES) * MIB;
}

function atLeastASegment(tokens: Tokens, { largeSegmentBytes }: AllocatorSettings): number {
  if (tokens.version < NEW_PARSER) return megabytes(tokens, largeSegmentBytes + MIB, " before PyTorch 2.10");
  return megabytes(tokens, largeSegmentBytes, " (the size of a large segment)");
}

function divisionsOf(tokens: Tokens, soFar: readonly number[]): number[] {
  const wanted = "a power of two, or a list of them such as [256:1,512:2,>:4]";
  const isOld = tokens.version < NEW_PARSER;
  const divisions = [...soFar];
  if (!tokens.takes("[")) return divisions.fill(tokens.whole(wanted, hasOneBit));
  let last: number | undefined;
  while (!tokens.takes("]") && !(isOld && tokens.done)) {
    const range = tokens.next();
    if (tokens.takes("]")) tokens.refuse(wanted, `${range}]`);
    tokens.separator(":");
    const parts = tokens.whole(wanted, (value) => hasOneBit(value) || (value === 0n && tokens.version >= 204));
    if (range === ">") {
      // The old parser starts at the last range that was listed, and so overwrites it.
      divisions.fill(parts, (last ?? 0) + (isOld ? 0 : 1));
    } else {
      // The first entry also covers all smaller sizes, and a range that the list skips is left as it was.
      const index = Math.min(Math.round(Math.log2(tokens.whole(wanted, hasOneBit, range))), DIVISION_RANGES - 1);
      divisions.fill(parts, last === undefined ? 0 : index, index + 1);
      last = index;
    }
    if (tokens.takes("]")) break;
    tokens.separator(",");
  }
  return divisions;
}

/** PyTorch only warns about a bad `expandable_segments_reserve`, so a bad value is ignored here too. */
const readReserve: Reader = (tokens) => {
  const [, number, unit] = /^(\+?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)(g?)$/i.exec(tokens.next()) ?? [];
  const value = Number(number) * (unit ? 1024 * MIB : 1);
  if (!(value > 0 && value < Infinity)) return {};
  return { expandableReserve: unit ? { bytes: value } : { fraction: value } };
};

/** Checks the syntax and ignores the values: only C++ can put a stream in a class, and snapshots do not show that. */
const readClasses: Reader = (tokens) => {
  if (!tokens.takes("[")) tokens.refuse("a list such as [serving:0.25,batch:8G]", tokens.next());
  while (!tokens.takes("]")) {
    tokens.next();
    tokens.separator(":");
    tokens.next();
    tokens.takes(",");
  }
  return {};
};

const readFraction: Reader = (tokens) => {
  const fraction = tokens.real("a number from 0 to 1", (value) => value >= 0 && value <= 1);
  return { memoryFraction: fraction < 1 ? Math.abs(fraction) : undefined };
};

const readBackend: Reader = (tokens) =>
  tokens.takes("native")
    ? {}
    : tokens.refuse("only native here, since memtwin models PyTorch's own allocator", tokens.next());

function checked(read: (tokens: Tokens) => unknown): Reader {
  return (tokens) => {
    read(tokens);
    return {};
  };
}

const anyFlag = checked((tokens) => tokens.flag());
const anySize = checked((tokens) => megabytes(tokens, 0));
const threadCount = checked((tokens) => tokens.whole("a power of two up to 128", (n) => hasOneBit(n) && n <= 128n));

export const LARGE_SEGMENT_KEY = "large_segment_size_mb";

export function readLargeSegment(tokens: Tokens): number {
  return megabytes(tokens, OWN_SEGMENT_BYTES + MIB);
}

/** Every key that PyTorch has, with the release that brought it. */
export const KEYS = new Map<string, [since: TorchVersion, read: Reader]>([
  ["max_split_size_mb", [200, (tokens, soFar) => ({ maxSplitBytes: atLeastASegment(tokens, soFar) })]],
  ["roundup_power2_divisions", [200, (tokens, soFar) => ({ divisions: divisionsOf(tokens, soFar.divisions) })]],
  [
    "garbage_collection_threshold",
    [200, (tokens) => ({ collectionThreshold: tokens.real("a number between 0 and 1", (x) => x > 0 && x < 1) })],
  ],
  ["backend", [200, readBackend]],
  ["expandable_segments", [201, (tokens) => ({ expandable: tokens.flag() })]],
  ["release_lock_on_cudamalloc", [202, anyFlag]],
  ["pinned_use_cuda_host_register", [202, anyFlag]],
  ["pinned_num_register_threads", [202, threadCount]],
  ["release_lock_on_hipmalloc", [202, anyFlag]],
  ["pinned_use_hip_host_register", [202, anyFlag]],
  [
    "max_non_split_rounding_mb",
    [206, (tokens, soFar) => ({ maxNonSplitRoundingBytes: atLeastASegment(tokens, soFar) })],
  ],
  ["pinned_use_background_threads", [206, anyFlag]],
  ["graph_capture_record_stream_reuse", [209, anyFlag]],
  ["per_process_memory_fraction", [210, readFraction]],
  ["pinned_reserve_segment_size_mb", [210, checked((tokens) => megabytes(tokens, MIB))]],
  [LARGE_SEGMENT_KEY, [211, checked(readLargeSegment)]],
  ["throw_on_cudamalloc_oom", [212, (tokens) => ({ throwsBeforeRetry: tokens.flag() || undefined })]],
  ["pinned_free_catch_all", [212, anyFlag]],
  ["pinned_max_round_threshold_mb", [213, anySize]],
  ["pinned_max_cached_size_mb", [213, anySize]],
  ["expandable_segments_reserve", [215, readReserve]],
  ["expandable_segments_reserve_by_class", [215, readClasses]],
]);
