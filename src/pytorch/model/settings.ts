import { checkOptions, describeValue, InputError, LimitError } from "../../core/support/index.js";
import { KEYS } from "./settings/keys.js";
import { readingBy } from "./settings/read.js";
import { NEW_PARSER } from "./settings/tokens.js";
import type { AllocatorSettings } from "./settings/values.js";
import { KNOWN_VERSIONS, parseTorchVersion, releasesIn, type TorchVersion, type VersionRange } from "./versions.js";

export { formatAllocatorSettings } from "./settings/format.js";
export { type AllocatorSettings, defaultSettings, DIVISION_RANGES, OWN_SEGMENT_BYTES } from "./settings/values.js";

const MAX_CONFIG_LENGTH = 4096;

/** The variable's value, from text that may have been pasted with its name and quotes. */
function unwrapped(config: string): string {
  if (typeof config !== "string") throw new InputError(`The settings must be a string, not ${describeValue(config)}.`);
  if (config.length > MAX_CONFIG_LENGTH) {
    throw new LimitError(`The settings are over the limit of ${MAX_CONFIG_LENGTH} characters.`);
  }
  return config
    .trim()
    .replace(/^(?:export\s*|set\s+|\$env:)?PYTORCH_(?:CUDA_|HIP_)?ALLOC_CONF\s*=\s*/, "")
    .replace(/^(["'])(.*)\1$/s, "$2");
}

/** Parses with the first of these releases that accepts the string. If none does, throws the newest one's error. */
function firstReading(config: string, releases: TorchVersion[]): [TorchVersion, AllocatorSettings] {
  const bare = unwrapped(config);
  for (const version of releases) {
    const reading = readingBy(version, bare);
    if (!(reading instanceof InputError)) return [version, reading];
  }
  throw readingBy(Math.max(...releases), bare) as InputError;
}

/** Parses as the newest release in the range that accepts the string. Throws if every release refuses it. */
export function settingsFor(config: string, versions: VersionRange): AllocatorSettings {
  // Keys were only ever added to PyTorch's old and new parsers, so it is enough to try the last release of each.
  const releases = releasesIn(versions).reverse();
  const lastOfEachParser = releases.filter((version) => version === releases[0] || version === NEW_PARSER - 1);
  return firstReading(config, lastOfEachParser)[1];
}

/** The oldest release that accepts the string. */
export function oldestReading(config: string): TorchVersion {
  return firstReading(config, releasesIn(KNOWN_VERSIONS))[0];
}

/**
 * Reads settings as `PYTORCH_CUDA_ALLOC_CONF` spells them. The empty string gives the defaults. With `torch`, a version
 * such as "2.11", it accepts what that release does; without, what any release does.
 */
export function parseAllocatorSettings(config: string, options?: { torch?: string }): AllocatorSettings {
  checkOptions("parseAllocatorSettings", options, ["torch"]);
  if (options?.torch === undefined) return settingsFor(config, KNOWN_VERSIONS);
  const version = parseTorchVersion(options.torch);
  return settingsFor(config, { oldest: version, newest: version });
}

/** As `parseAllocatorSettings`, but it passes over the keys that are unknown here, as a newer PyTorch's may be. */
export function parseKnownSettings(config: string): AllocatorSettings {
  const pairs = unwrapped(config).match(/(?:\[[^\]]*\]?|[^,[])+/g) ?? [];
  const known = pairs.filter((pair) => KEYS.has(pair.split(":")[0].trim()));
  return settingsFor(known.join(","), KNOWN_VERSIONS);
}

/**
 * The name of the environment variable that the user should set. It is never `PYTORCH_ALLOC_CONF`: 2.9 recommends that
 * name but ignores it, and later releases prefer the older name if both are set. ROCm builds before 2.8 read only
 * `PYTORCH_HIP_ALLOC_CONF`, and their snapshots record that name.
 */
export function settingsVariable(versions: VersionRange, recordedName?: string): string {
  return recordedName === "PYTORCH_HIP_ALLOC_CONF" && versions.oldest < 208 ? recordedName : "PYTORCH_CUDA_ALLOC_CONF";
}
