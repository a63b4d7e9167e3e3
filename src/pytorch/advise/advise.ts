import { lowerBoundOf } from "../explain/lower-bound.js";
import type { ReplayWarning } from "../explain/warnings.js";
import { formatAllocatorSettings, parseAllocatorSettings } from "../model/settings.js";
import { answer, figuresOf, type RunFigures, runsOut } from "../replay/answer.js";
import { recordedPeakOf } from "../replay/baseline.js";
import { answerEveryDevice } from "../replay/every-device.js";
import { type Question, questionOf, type ReplayOptions } from "../replay/question.js";
import { readingsOf } from "../replay/readings.js";
import { formatVersionRange, spanning } from "../replay/version-groups.js";
import type { Snapshot } from "../snapshot.js";
import { arenaBytes } from "./arena.js";
import { candidateConfigs, guessesCard, lacksExpandableSegments } from "./candidates.js";
import { environmentFor } from "./environment.js";
import type { AdviceOption } from "./option.js";
import { type AdviceVerdict, recommend, roomNeeded } from "./recommend.js";
import { smallestCapacity } from "./smallest-capacity.js";
import { adviceWarnings } from "./warnings.js";

export type { AdviceOption, AdviceVerdict };
export type AdviseOptions = Omit<ReplayOptions, "config" | "fresh">;

/** What `memtwin advise --json` prints. */
export interface Advice {
  readonly device: number;
  /** The PyTorch releases that the figures hold for, in words. An option's `alternatives` have any others. */
  readonly torch: string;
  readonly capacity: number | null;
  /** If the recorded run ran out of memory and no capacity is given, the limit that the trace shows. */
  readonly oomLimitBytes: number | null;
  /** The limit that the recorded settings run under, whether given or inferred. */
  readonly limitBytes: number | null;
  /** Those with no OOM first, by peak reserved bytes. Then the others, by their OOMs and the capacity that they fit in. */
  readonly options: readonly AdviceOption[];
  /**
   * For a trace that starts mid-run, other settings are replayed from an empty cache. These are the figures of the
   * recorded settings from an empty cache too, for a fair comparison. Null for any other trace.
   */
  readonly freshStart: RunFigures | null;
  readonly recordedConfig: string;
  /** Read from the file. The recorded settings' entry in `options` can differ, under another limit or release. */
  readonly recordedPeakReservedBytes: number;
  /** The best option that is an improvement under every reading of the snapshot; or else the recorded settings. */
  readonly recommendedConfig: string;
  readonly verdict: AdviceVerdict;
  /** How much less the recommended settings reserve than the recorded ones, from the same start and limit. */
  readonly savedBytes: number;
  /** The assignment to put before the program's command. It keeps the run's settings that do not affect placement. */
  readonly environment: string;
  /** The most that live tensors asked for at once. No allocator can do with less. */
  readonly lowerBoundBytes: number;
  /** What one best-fit arena would need. */
  readonly arenaBytes: number | null;
  /** The lowest `smallestCapacityBytes` among the options. */
  readonly smallestCapacityBytes: number | null;
  readonly warnings: readonly ReplayWarning[];
}

const LONG_TRACE_EVENTS = 200_000;

/** Replays a snapshot under each of the usual settings, and ranks them. */
export function adviseSnapshot(snapshot: Snapshot, options: AdviseOptions = {}): Advice {
  const { device, capacity, card, torch, onProgress } = options;
  const question = questionOf({ capacity, card, torch });
  const { shown, answers } = answerEveryDevice(snapshot, question, { device });
  const { baseline, scenario } = shown;
  const { recording } = baseline;
  const readings = readingsOf(baseline, question.version);
  const versions = spanning(readings.map((each) => each.versions));
  const recordedConfig = formatAllocatorSettings(recording.settings);
  const configs = [...new Set([recordedConfig, ...candidateConfigs(baseline, question, versions)])];
  const questionFor = (config: string): Question => ({
    ...question,
    settings: config === recordedConfig ? recording.settings : parseAllocatorSettings(config),
  });
  const lowerBoundBytes = lowerBoundOf(recording);
  const freshStart =
    recording.firstReservedBytes > 0 ? figuresOf(answer(baseline, { ...question, fresh: true }).outcome) : null;
  const oomLimitBytes = recording.ooms.length > 0 && scenario.limitIsInferred ? scenario.limitBytes : null;
  const missesOom = !shown.whatIf && recording.ooms.length > 0 && shown.outcome.history.ooms.length === 0;
  // If an empty cache alone avoids the OOM, every setting will seem to avoid it, which proves nothing.
  const showsOomCures = oomLimitBytes !== null && !missesOom && freshStart?.ooms !== 0;

  const isLong = recording.events.action.length > LONG_TRACE_EVENTS;
  const ranked = configs
    .map((config, index) => {
      const { outcome, meetsLimit, alternatives } =
        config === recordedConfig ? shown : answer(baseline, questionFor(config));
      onProgress?.((index + 1) / configs.length / 2);
      const { peakReservedBytes, retries, ooms } = figuresOf(outcome);
      return { config, peakReservedBytes, retries, ooms, meetsLimit, alternatives };
    })
    .sort((one, other) => one.ooms - other.ooms || one.peakReservedBytes - other.peakReservedBytes)
    .map((option, index): AdviceOption => {
      const searches = !isLong || index === 0 || option.config === recordedConfig;
      const smallestCapacityBytes = searches
        ? smallestCapacity(baseline, questionFor(option.config), lowerBoundBytes, option.peakReservedBytes)
        : null;
      onProgress?.(0.5 + (index + 1) / configs.length / 2);
      return { ...option, smallestCapacityBytes, avoidsOom: showsOomCures ? option.ooms === 0 : null };
    })
    // A run that fails early has a low peak, which is no merit.
    .sort((one, other) => one.ooms - other.ooms || (one.ooms > 0 ? roomNeeded(one) - roomNeeded(other) : 0));

  const mayExpand = !lacksExpandableSegments(baseline, versions);
  const isUsable = ({ config }: AdviceOption): boolean =>
    !missesOom &&
    !guessesCard(baseline, question, config) &&
    (mayExpand || !parseAllocatorSettings(config).expandable) &&
    answers.every((each) => each === shown || !runsOut(answer(each.baseline, questionFor(config), { mostOoms: 1 })));
  const recorded = ranked.find((option) => option.config === recordedConfig)!;
  const { verdict, option, savedBytes } = recommend(ranked, recorded, freshStart ?? recorded, isUsable);
  const capacities = ranked.flatMap((each) => each.smallestCapacityBytes ?? []);
  return {
    device: baseline.device,
    torch: formatVersionRange(readings[0].versions),
    capacity: capacity ?? null,
    oomLimitBytes,
    limitBytes: scenario.limitBytes < Infinity ? scenario.limitBytes : null,
    options: ranked,
    freshStart,
    recordedConfig,
    recordedPeakReservedBytes: recordedPeakOf(baseline),
    recommendedConfig: option.config,
    verdict: missesOom ? "unmatched" : verdict,
    savedBytes,
    environment: environmentFor(snapshot, versions, option.config),
    lowerBoundBytes,
    arenaBytes: arenaBytes(recording),
    smallestCapacityBytes: capacities.length > 0 ? Math.min(...capacities) : null,
    warnings: adviceWarnings(shown, question, {
      freshStart,
      mayExpand,
      guessesCard: configs.some((config) => guessesCard(baseline, question, config)),
    }),
  };
}
