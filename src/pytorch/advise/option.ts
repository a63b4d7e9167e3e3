import type { ReplayAlternative } from "../replay/answer.js";

/** One line of the advice. Its figures are those of a replay with its `config`, and the advice's other options. */
export interface AdviceOption {
  readonly config: string;
  /** Under the capacity if one was given, or else under the limit that the recording met, if any. */
  readonly peakReservedBytes: number;
  readonly retries: number;
  readonly ooms: number;
  /** Whether the limit plays a part. If not, the peak is the settings' own doing, and holds under any higher limit. */
  readonly meetsLimit: boolean;
  /** Other results that the snapshot allows. */
  readonly alternatives: readonly ReplayAlternative[];
  /** A replay under this capacity has no OOM. For a long trace, only the best and the recorded settings have one. */
  readonly smallestCapacityBytes: number | null;
  /** Whether it has no OOM under `Advice.oomLimitBytes`; null if there is no such limit, or the trace cannot tell. */
  readonly avoidsOom: boolean | null;
}
