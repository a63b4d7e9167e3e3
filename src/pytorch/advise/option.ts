import type { ReplayAlternative } from "../replay/answer.js";

/** One candidate setting. Its figures are those of a replay with its `config` and the other `AdviseOptions`. */
export interface AdviceOption {
  readonly config: string;
  /** Under the capacity if one was given, or else under the limit that the recording met, if any. */
  readonly peakReservedBytes: number;
  readonly retries: number;
  readonly ooms: number;
  /**
   * Whether the run hit the limit. If not, the peak depends on the settings alone, and holds under any higher limit.
   */
  readonly meetsLimit: boolean;
  /** Other results that the snapshot allows. */
  readonly alternatives: readonly ReplayAlternative[];
  /**
   * The smallest capacity found under which a replay has no OOM, or null. For a long trace, it is searched for only
   * with the best settings and the recorded ones.
   */
  readonly smallestCapacityBytes: number | null;
  /** Whether it has no OOM under `Advice.oomLimitBytes`; null if there is no such limit, or the trace cannot tell. */
  readonly avoidsOom: boolean | null;
}
