import { InputError, isPowerOfTwo, MIB } from "../../core/support/index.js";
import { type AllocatorSettings, defaultSettings, parseKnownSettings } from "../../pytorch/model/settings.js";
import { type Dict, numberIn } from "./segments.js";

/** The string is only the latest one that the program set. */
function settingsInString(recorded: Dict): AllocatorSettings {
  const config = recorded.get("PYTORCH_CUDA_ALLOC_CONF") ?? recorded.get("PYTORCH_ALLOC_CONF");
  try {
    return parseKnownSettings(typeof config === "string" ? config : "");
  } catch (error) {
    if (error instanceof InputError) return defaultSettings();
    throw error;
  }
}

/** A snapshot's `allocator_settings`. Its fields hold the values in force, so they beat its string. */
export function recordedSettings(recorded: unknown): AllocatorSettings | undefined {
  if (!(recorded instanceof Map)) return undefined;
  const fromString = settingsInString(recorded);
  const maxSplitBytes = numberIn(recorded, "max_split_size", fromString.maxSplitBytes);
  const threshold = numberIn(recorded, "garbage_collection_threshold", fromString.collectionThreshold);
  const divisions: unknown = recorded.get("roundup_power2_divisions");
  return {
    ...fromString,
    // "Not set" is the largest size_t, which comes out as -1.
    maxSplitBytes: maxSplitBytes > 0 && maxSplitBytes % MIB === 0 && maxSplitBytes < 2 ** 53 ? maxSplitBytes : Infinity,
    collectionThreshold: threshold > 0 && threshold < 1 ? threshold : 0,
    expandable: (recorded.get("expandable_segments") ?? fromString.expandable) === true,
    divisions: fromString.divisions.map((fallback, index) => {
      const parts = divisions instanceof Map ? numberIn(divisions, String(2 ** index), fallback) : fallback;
      return isPowerOfTwo(parts) ? parts : 0;
    }),
  };
}
