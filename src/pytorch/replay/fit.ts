import { rulesOf } from "../model/rules.js";
import { KNOWN_VERSIONS, type VersionRange } from "../model/versions.js";
import type { Recording } from "../recording/recording.js";
import { withLoans, withRefusals, withUnsplitPools } from "./pool-options.js";
import type { Reading } from "./reading.js";
import { fitOf, isExact, type Trial, tryReading } from "./trial.js";
import { underVersions, versionGroups } from "./version-groups.js";

type Progress = ((share: number) => void) | undefined;

export interface Fit extends Trial {
  /** The groups of releases that no trial has ruled out so far, newest first. */
  readonly possibleVersions: readonly VersionRange[];
}

function tryVersions(start: Reading, versions: VersionRange, onProgress: Progress): Trial {
  const trial = tryReading(underVersions(start, versions), onProgress);
  return isExact(trial) ? trial : withUnsplitPools(trial);
}

/** Stops at the first exact trial. Releases that break ties by age are tried last, since they need an extra run. */
function fitAmong(start: Reading, groups: readonly VersionRange[], onProgress: Progress): Fit {
  const isByAge = ({ newest }: VersionRange): number => Number(rulesOf(newest).tieBreak === "age");
  const trials: Trial[] = [];
  for (const versions of groups.toSorted((one, other) => isByAge(one) - isByAge(other))) {
    trials.push(tryVersions(start, versions, onProgress));
    if (isExact(trials.at(-1)!)) break;
  }
  const best = trials.reduce((most, trial) => (fitOf(trial) > fitOf(most) ? trial : most));
  const ruledOut = trials.filter((trial) => fitOf(trial) < fitOf(best)).map((trial) => trial.versions);
  return { ...best, possibleVersions: groups.filter((group) => !ruledOut.includes(group)) };
}

/** Finds the rules and pool options under which the model best matches the recording. */
export function fitRecording(recording: Recording, shown: VersionRange, onProgress: Progress): Fit {
  const start: Reading = {
    recording,
    versions: shown,
    rules: rulesOf(shown.newest),
    privatePools: recording.privatePools,
    setsFraction: recording.limit.ofFraction && recording.settings.memoryFraction === undefined,
    firstSegments: recording.firstSpans,
  };
  const groups = versionGroups(recording, shown);
  const plain = fitAmong(start, groups, onProgress);
  // A block borrowed from a pool is placed like one requested inside it, so what was found about `no_split` still
  // holds.
  const borrowing = withLoans({ ...start, privatePools: plain.privatePools });
  const lent = borrowing && fitAmong(borrowing, groups, onProgress);
  if (lent && isExact(lent)) return { ...lent, ...withRefusals(lent) };
  if (isExact(plain)) return plain;

  // A nightly build can mix one release's file format with another's rules, so try the releases that the format rules
  // out. Accept one only if it matches exactly.
  const others = versionGroups(recording, KNOWN_VERSIONS).filter(
    ({ oldest, newest }) => oldest > shown.newest || newest < shown.oldest,
  );
  const nightly = others.length > 0 ? fitAmong(start, others, onProgress) : undefined;
  return nightly && isExact(nightly) ? nightly : plain;
}
