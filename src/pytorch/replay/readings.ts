import { SINCE } from "../model/rules.js";
import type { TorchVersion } from "../model/versions.js";
import { entryOf, formatSize } from "../../core/support/index.js";
import type { Baseline } from "./baseline.js";
import { undecidedPools, unsplitting } from "./pool-options.js";
import type { Reading } from "./reading.js";
import { fitOf, tryReading } from "./trial.js";
import { formatVersionRange, underVersions } from "./version-groups.js";

/** The kind of assumption that a reading makes, which the file neither confirms nor rules out. */
export type Doubt = "version" | "capture" | "no-split" | "lending" | "oom-pool" | "retry" | "fraction";

export interface DoubtedReading extends Reading {
  /** Undefined for the likeliest reading. */
  readonly doubt?: Doubt;
}

const known = new WeakMap<Baseline, Map<TorchVersion | undefined, DoubtedReading[]>>();

/**
 * Whether the trace can tell one release's rules from another's. A profiler's trace that starts mid-run cannot: its
 * first segments are reconstructed on the assumption that ties go to the lowest address.
 */
export function showsItsRules({ snapshot, recording }: Baseline): boolean {
  return !snapshot.fromProfiler || recording.firstReservedBytes === 0;
}

function fits(baseline: Baseline, reading: Reading): boolean {
  const isBaseline =
    reading.recording === baseline.recording &&
    reading.versions === baseline.versions &&
    reading.privatePools === baseline.privatePools;
  return isBaseline || !showsItsRules(baseline) || fitOf(tryReading(reading)) >= fitOf(baseline);
}

function poolDoubts(reading: Reading): DoubtedReading[] {
  const { recording, privatePools, rules, versions } = reading;
  const { memPools } = recording;
  const doubts: DoubtedReading[] = [];
  if (memPools.size > 0 && rules.retriesInMemPool) {
    doubts.push({
      ...reading,
      doubt: "capture",
      privatePools: { ...privatePools, isCapture: (owner) => !memPools.has(owner) },
    });
  }
  if (memPools.size > privatePools.lenders.size && versions.newest >= SINCE.lending) {
    doubts.push({ ...reading, doubt: "lending", privatePools: { ...privatePools, lenders: memPools } });
  }
  const undecided = versions.newest >= SINCE.unsplitPools ? undecidedPools(reading) : [];
  if (undecided.length > 0) doubts.push({ ...unsplitting(reading, undecided), doubt: "no-split" });
  const { requests, otherOomPools } = recording;
  if (otherOomPools.size > 0) {
    const pool = requests.pool.map((owner, id) => otherOomPools.get(id) ?? owner);
    doubts.push({ ...reading, doubt: "oom-pool", recording: { ...recording, requests: { ...requests, pool } } });
  }
  return doubts;
}

/**
 * With no stacks, a retry looks like `empty_cache()` followed by a new segment. If the run seems to have no limit, this
 * adds the reading in which such a release was a retry, and so the run did have a limit.
 */
function retryDoubts(reading: Reading): DoubtedReading[] {
  const { recording } = reading;
  const { limit, releases, grantedBytes } = recording;
  const refusedBytes = releases
    .map((release) => (release.requestEvent < 0 ? 0 : release.reservedBeforeBytes + release.wantedBytes))
    .reduce((least, bytes) => (bytes > grantedBytes ? Math.min(least, bytes) : least), Infinity);
  if (limit.bytes < Infinity || refusedBytes === Infinity) return [];
  return [
    { ...reading, doubt: "retry", recording: { ...recording, limit: { ...limit, bytes: grantedBytes, refusedBytes } } },
  ];
}

function findReadings(baseline: Baseline, version: TorchVersion | undefined): DoubtedReading[] {
  const [likeliest, ...older] =
    version === undefined
      ? baseline.possibleVersions
          .map((versions) => underVersions(baseline, versions))
          .filter((each) => fits(baseline, each))
      : [underVersions(baseline, { oldest: version, newest: version })];
  const { limit } = baseline.recording;
  return [
    likeliest,
    ...older.map((reading): DoubtedReading => ({ ...reading, doubt: "version" })),
    ...poolDoubts(likeliest).filter((each) => fits(baseline, each)),
    ...retryDoubts(likeliest),
    ...(limit.ofFraction ? [] : [{ ...likeliest, doubt: "fraction", setsFraction: true } as const]),
  ];
}

/** The readings that fit a recording as well as its baseline does. The likeliest, of the newest release, is first. */
export function readingsOf(baseline: Baseline, version?: TorchVersion): readonly DoubtedReading[] {
  if (!known.has(baseline)) known.set(baseline, new Map());
  return entryOf(known.get(baseline)!, version, () => findReadings(baseline, version));
}

/** What a reading assumes, worded to follow "if". */
export function assumptionOf({ doubt, versions, recording }: DoubtedReading): string {
  if (doubt === "oom-pool") return "the request that failed was for the other of two pools";
  if (doubt === "retry")
    return `what looks like empty_cache() was a retry, under a limit of ${formatSize(recording.limit.bytes)}`;
  if (doubt === "capture") return "the private pools on side streams are MemPools, and no graphs";
  if (doubt === "no-split") return "the MemPools that split no block have no_split";
  if (doubt === "lending") return "the MemPools have use_on_oom";
  if (doubt === "fraction") return "the program calls set_per_process_memory_fraction";
  return `PyTorch is ${formatVersionRange(versions)}`;
}
