import { SINCE } from "../model/rules.js";
import { formatAllocatorSettings, oldestReading, parseAllocatorSettings } from "../model/settings.js";
import type { Baseline } from "../replay/baseline.js";
import type { Question } from "../replay/question.js";
import type { VersionRange } from "../model/versions.js";

/** Simplest first, which is how ties are settled. */
const ON_EVERY_DEVICE = ["", "expandable_segments:True"];
const USUAL = [
  ...ON_EVERY_DEVICE,
  ...[1024, 512, 256, 128, 64, 32].map((megabytes) => `max_split_size_mb:${megabytes}`),
  ...[16, 8, 4, 2].map((divisions) => `roundup_power2_divisions:${divisions}`),
  ...[16, 4].map((divisions) => `expandable_segments:True,roundup_power2_divisions:${divisions}`),
];
const COLLECTING = [0.8, 0.6].map((share) => `garbage_collection_threshold:${share}`);
/** The highest memory fraction to suggest, in thousandths. PyTorch treats a fraction of 1 as no fraction at all. */
const MOST_THOUSANDTHS = 999;
const WINDOWS_PATH = /^[a-z]:[\\/]/i;

/**
 * Garbage collection works only under a memory fraction, so each of these settings adds the fraction that equals the
 * limit.
 */
function collectingConfigs(baseline: Baseline, { capacity, cardBytes }: Question, versions: VersionRange): string[] {
  if ((capacity ?? cardBytes) === undefined) return [];
  if (baseline.recording.settings.memoryFraction !== undefined) return COLLECTING;
  const share = cardBytes === undefined ? 1 : (capacity ?? baseline.recording.limit.bytes) / cardBytes;
  const fraction = Math.min(Math.floor(1000 * share), MOST_THOUSANDTHS) / 1000;
  const configs = COLLECTING.map((config) => `${config},per_process_memory_fraction:${fraction}`);
  if (oldestReading(configs[0]) <= versions.oldest) return configs;
  return baseline.setsFraction ? COLLECTING : [];
}

/** The settings worth trying. Each keeps the run's own memory fraction, since a pasted line replaces the old one. */
export function candidateConfigs(baseline: Baseline, question: Question, versions: VersionRange): string[] {
  const { memoryFraction, throwsBeforeRetry } = baseline.recording.settings;
  const configs = baseline.snapshot.fromXpu
    ? ON_EVERY_DEVICE
    : [...USUAL, ...collectingConfigs(baseline, question, versions)];
  return configs
    .filter((config) => oldestReading(config) <= versions.newest)
    .map((config) => formatAllocatorSettings({ memoryFraction, throwsBeforeRetry, ...parseAllocatorSettings(config) }));
}

/**
 * Whether these settings set a memory fraction though the card's size is unknown, so that their figures are a guess.
 * They are not if the program sets its own fraction, which overrides the setting.
 */
export function guessesCard({ recording, setsFraction }: Baseline, { cardBytes }: Question, config: string): boolean {
  return (
    cardBytes === undefined &&
    !setsFraction &&
    parseAllocatorSettings(config).memoryFraction !== recording.settings.memoryFraction
  );
}

/** PyTorch ignores `expandable_segments` if its build lacks CUDA's virtual memory calls, as older Windows builds do. */
export function lacksExpandableSegments({ snapshot, recording }: Baseline, versions: VersionRange): boolean {
  if (recording.settings.expandable) return false;
  if (snapshot.settings?.expandable) return true;
  return versions.oldest < SINCE.expandsOnWindows && snapshot.stacks.frames.some(({ file }) => WINDOWS_PATH.test(file));
}
