import { didYouMean, InputError, isPowerOfTwo, LimitError, MIB, quote } from "../../core/support/index.js";

/** The settings of PyTorch's caching allocator that decide where a block goes. */
export interface AllocatorSettings {
  /** `max_split_size_mb`; infinite when it is not set. */
  readonly maxSplitBytes: number;
  /** `max_non_split_rounding_mb`. */
  readonly maxNonSplitRoundingBytes: number;
  /** `large_segment_size_mb`. */
  readonly largeSegmentBytes: number;
  /** `roundup_power2_divisions` for requests under 2 MiB, under 4 MiB, and so on: 16 values, 0 for none. */
  readonly divisions: readonly number[];
  /** `garbage_collection_threshold`; 0 when it is not set. */
  readonly collectionThreshold: number;
  /** `expandable_segments`. */
  readonly expandable: boolean;
}

/** From here up, a request gets a segment of its own size. */
export const OWN_SEGMENT_BYTES = 10 * MIB;
/** `roundup_power2_divisions` has a value for each power of two from 1 MiB to 32 GiB. */
export const DIVISION_RANGES = 16;
const MAX_CONFIG_LENGTH = 4096;
const MAX_MEGABYTES = 2 ** 30;
const DEFAULT_SEGMENT_BYTES = 20 * MIB;

export function defaultSettings(): AllocatorSettings {
  return {
    maxSplitBytes: Infinity,
    maxNonSplitRoundingBytes: DEFAULT_SEGMENT_BYTES,
    largeSegmentBytes: DEFAULT_SEGMENT_BYTES,
    divisions: new Array<number>(DIVISION_RANGES).fill(0),
    collectionThreshold: 0,
    expandable: false,
  };
}

function refuse(key: string, wanted: string, value: string): never {
  throw new InputError(`${key} takes ${wanted}, not ${quote(value)}.`);
}

function megabytes(key: string, value: string, leastBytes: number): number {
  const bytes = /^\d+$/.test(value) ? Math.min(Number(value), MAX_MEGABYTES) * MIB : NaN;
  return bytes >= leastBytes ? bytes : refuse(key, `a whole number of MiB, ${leastBytes / MIB} or more`, value);
}

function divisionsOf(key: string, value: string): number[] {
  const wanted = "a power of two, or a list of them such as [256:1,512:2,>:4]";
  const power = (text: string): number =>
    /^\d+$/.test(text) && isPowerOfTwo(+text) ? +text : refuse(key, wanted, value);
  const divisions = new Array<number>(DIVISION_RANGES).fill(0);
  if (!/^\[.*\]$/.test(value)) return divisions.fill(power(value));
  let last: number | undefined;
  for (const item of value.slice(1, -1).split(",").filter(Boolean)) {
    const [, range, text] = /^(>|\d+):(\d+)$/.exec(item) ?? refuse(key, wanted, value);
    const parts = text === "0" ? 0 : power(text);
    if (range === ">") {
      divisions.fill(parts, (last ?? 0) + 1);
    } else {
      // As in PyTorch, the first entry also covers all smaller sizes, and a range that the list skips is left unset.
      const index = Math.min(Math.round(Math.log2(power(range))), DIVISION_RANGES - 1);
      divisions.fill(parts, last === undefined ? 0 : index, index + 1);
      last = index;
    }
  }
  return divisions;
}

const READERS: Record<string, (key: string, value: string, soFar: AllocatorSettings) => Partial<AllocatorSettings>> = {
  large_segment_size_mb: (key, value) => ({ largeSegmentBytes: megabytes(key, value, OWN_SEGMENT_BYTES + MIB) }),
  max_split_size_mb: (key, value, soFar) => ({ maxSplitBytes: megabytes(key, value, soFar.largeSegmentBytes) }),
  max_non_split_rounding_mb: (key, value, soFar) => ({
    maxNonSplitRoundingBytes: megabytes(key, value, soFar.largeSegmentBytes),
  }),
  roundup_power2_divisions: (key, value) => ({ divisions: divisionsOf(key, value) }),
  garbage_collection_threshold: (key, value) =>
    +value > 0 && +value < 1 ? { collectionThreshold: +value } : refuse(key, "a number between 0 and 1", value),
  expandable_segments: (key, value) =>
    value === "True" || value === "False" ? { expandable: value === "True" } : refuse(key, "True or False", value),
  backend: (key, value) =>
    value === "native" ? {} : refuse(key, "only native here, since memtwin models PyTorch's own allocator", value),
};

/** PyTorch's other keys. They concern host memory, locking, or things that a trace already reflects. */
const INERT_KEYS = [
  "per_process_memory_fraction",
  "graph_capture_record_stream_reuse",
  "release_lock_on_cudamalloc",
  "release_lock_on_hipmalloc",
  "throw_on_cudamalloc_oom",
  "pinned_use_cuda_host_register",
  "pinned_use_hip_host_register",
  "pinned_num_register_threads",
  "pinned_use_background_threads",
  "pinned_reserve_segment_size_mb",
];

/** The `key:value` pairs of a settings string, which may be pasted with its variable name and quotes. */
function settingPairs(config: string): [key: string, value: string][] {
  if (config.length > MAX_CONFIG_LENGTH) {
    throw new LimitError(`The settings are over the limit of ${MAX_CONFIG_LENGTH} characters.`);
  }
  const bare = config
    .replace(/\s/g, "")
    .replace(/^(?:export)?PYTORCH_(?:CUDA_|HIP_)?ALLOC_CONF=/, "")
    .replace(/^(["'])(.*)\1$/, "$2");
  return (bare.match(/(?:\[[^\]]*\]?|[^,[])+/g) ?? []).map((pair) => {
    const colon = pair.indexOf(":");
    if (colon < 0)
      throw new InputError(`${quote(pair)} is not a setting. Write key:value, as in max_split_size_mb:128.`);
    return [pair.slice(0, colon), pair.slice(colon + 1)];
  });
}

function settingsOf(pairs: [key: string, value: string][]): AllocatorSettings {
  let settings = defaultSettings();
  for (const [key, value] of pairs) {
    if (Object.hasOwn(READERS, key)) {
      settings = { ...settings, ...READERS[key](key, value, settings) };
    } else if (!INERT_KEYS.includes(key)) {
      const known = Object.keys(READERS);
      const hint = didYouMean(key, [...known, ...INERT_KEYS]) || ` The ones that matter here: ${known.join(", ")}.`;
      throw new InputError(`${quote(key)} is not an allocator setting.${hint}`);
    }
  }
  return settings;
}

/** Reads settings as `PYTORCH_CUDA_ALLOC_CONF` spells them. The empty string gives the defaults. */
export function parseAllocatorSettings(config: string): AllocatorSettings {
  return settingsOf(settingPairs(config));
}

/** As `parseAllocatorSettings`, but it passes over the keys that are unknown here, as a newer PyTorch's may be. */
export function parseKnownSettings(config: string): AllocatorSettings {
  return settingsOf(settingPairs(config).filter(([key]) => Object.hasOwn(READERS, key)));
}

function formatDivisions(divisions: readonly number[]): string {
  const changesAt = divisions.findIndex((parts) => parts !== divisions[0]);
  if (changesAt < 0) return String(divisions[0]);
  const tail = divisions[DIVISION_RANGES - 1];
  const listed = divisions.slice(0, divisions.findLastIndex((parts) => parts !== tail) + 1);
  const items = listed.map((parts, index) => `${2 ** index}:${parts}`).slice(changesAt - 1);
  return `[${items.join(",")},>:${tail}]`;
}

/** The shortest string that gives these settings. */
export function formatAllocatorSettings(settings: AllocatorSettings): string {
  const { largeSegmentBytes, maxSplitBytes, maxNonSplitRoundingBytes, divisions, collectionThreshold } = settings;
  return [
    settings.expandable && "expandable_segments:True",
    largeSegmentBytes !== DEFAULT_SEGMENT_BYTES && `large_segment_size_mb:${largeSegmentBytes / MIB}`,
    maxSplitBytes !== Infinity && `max_split_size_mb:${maxSplitBytes / MIB}`,
    maxNonSplitRoundingBytes !== DEFAULT_SEGMENT_BYTES && `max_non_split_rounding_mb:${maxNonSplitRoundingBytes / MIB}`,
    divisions.some(Boolean) && `roundup_power2_divisions:${formatDivisions(divisions)}`,
    collectionThreshold > 0 && `garbage_collection_threshold:${collectionThreshold}`,
  ]
    .filter(Boolean)
    .join(",");
}
