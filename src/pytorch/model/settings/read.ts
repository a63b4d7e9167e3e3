import { didYouMean, InputError, quote } from "../../../core/support/index.js";
import { formatTorchVersion, type TorchVersion } from "../versions.js";
import { KEYS, LARGE_SEGMENT_KEY, readLargeSegment } from "./keys.js";
import { Tokens } from "./tokens.js";
import { type AllocatorSettings, defaultSettings } from "./values.js";

const USUAL_KEYS = "expandable_segments, max_split_size_mb, roundup_power2_divisions and garbage_collection_threshold";

function notAKey(key: string, tokens: Tokens): InputError {
  if (key === ",") return new InputError("The settings have a comma with nothing before it, which PyTorch refuses.");
  if (key.includes("=") || tokens.done) {
    return new InputError(`${quote(key)} is not a setting. Write key:value, as in max_split_size_mb:128.`);
  }
  const hint = didYouMean(key, KEYS.keys()) || ` The usual ones are ${USUAL_KEYS}.`;
  return new InputError(`${quote(key)} is not an allocator setting.${hint}`);
}

/**
 * Names a missing comma. After a space or semicolon, a key merges with the value before it, so other errors mislead.
 */
function missingComma({ all, at }: Tokens): InputError | undefined {
  for (const token of all.slice(0, at)) {
    const key = [...KEYS.keys()].find((key) => token.endsWith(key) && /^(?:[\d.]|True|False)/.test(token));
    if (key) return new InputError(`The settings need a comma before ${key}.`);
  }
  return undefined;
}

/** Like PyTorch, reads `large_segment_size_mb` first, wherever it stands, since other keys are checked against it. */
function largeSegmentFirst(tokens: Tokens): AllocatorSettings {
  let settings = defaultSettings();
  while (!tokens.done) {
    if ((tokens.key = tokens.next()) !== LARGE_SEGMENT_KEY) continue;
    tokens.separator(":");
    const bytes = readLargeSegment(tokens);
    settings = { ...settings, largeSegmentBytes: bytes, maxNonSplitRoundingBytes: bytes };
  }
  tokens.at = 0;
  return settings;
}

function readPairs(tokens: Tokens): AllocatorSettings {
  const has = (since: TorchVersion): boolean => tokens.version >= since;
  let settings = has(KEYS.get(LARGE_SEGMENT_KEY)![0]) ? largeSegmentFirst(tokens) : defaultSettings();
  while (!tokens.done) {
    const key = (tokens.key = tokens.next());
    const entry = KEYS.get(key);
    if (!entry) throw notAKey(key, tokens);
    const [since, read] = entry;
    if (!has(since)) {
      const [needed, given] = [since, tokens.version].map(formatTorchVersion);
      throw new InputError(`${key} came with PyTorch ${needed}, so ${given} and older refuse it.`);
    }
    tokens.separator(":");
    settings = { ...settings, ...read(tokens, settings) };
    if (!tokens.done) tokens.separator(",");
  }
  return settings;
}

/** What one release makes of a string: its settings, or why it refuses. */
export function readingBy(version: TorchVersion, config: string): AllocatorSettings | InputError {
  const tokens = new Tokens(config, version);
  try {
    const given = Object.entries(readPairs(tokens)).filter(([, value]) => value !== undefined);
    return { ...defaultSettings(), ...Object.fromEntries(given) };
  } catch (error) {
    if (error instanceof InputError) return missingComma(tokens) ?? error;
    throw error;
  }
}
