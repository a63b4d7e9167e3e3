import { InputError, isPowerOfTwo, MIB } from "../../core/support/index.js";
import { type AllocatorSettings, defaultSettings, parseKnownSettings } from "../../pytorch/model/settings.js";
import { type Dict, numberIn } from "./segments.js";

/** The key of the string in `allocator_settings`. It names a variable that the build reads, such as ROCm's or XPU's. */
export function recordedVariable(recorded: unknown): string | undefined {
  const keys: unknown[] = recorded instanceof Map ? [...recorded.keys()] : [];
  return keys.find((key): key is string => typeof key === "string" && /^PYTORCH_(?:[A-Z]+_)?ALLOC_CONF$/.test(key));
}

/** This is only the latest settings string that the program set. Earlier ones may still be in force. */
export function recordedConfig(recorded: unknown): string {
  const config: unknown = recorded instanceof Map && recorded.get(recordedVariable(recorded));
  return typeof config === "string" ? config : "";
}

/** No field has the memory fraction, the size of a large segment or the limit on rounding: only the string does. */
function settingsInString(recorded: Dict): AllocatorSettings {
  try {
    return parseKnownSettings(recordedConfig(recorded));
  } catch (error) {
    if (error instanceof InputError) return defaultSettings();
    throw error;
  }
}

/** Reads a snapshot's `allocator_settings`. Its fields hold the values in force, so they override its string. */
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
