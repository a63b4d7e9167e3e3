import type { PrivatePools } from "../model/private-pools.js";
import type { Rules } from "../model/rules.js";
import type { VersionRange } from "../model/versions.js";
import type { Recording } from "../recording/recording.js";
import type { Span } from "../spans.js";

/** A recording, with one way to fill in what its snapshot leaves out. */
export interface Reading {
  readonly recording: Recording;
  /** The releases that this reading stands for: their rules all treat this recording alike. */
  readonly versions: VersionRange;
  readonly rules: Rules;
  readonly privatePools: PrivatePools;
  /** Whether the program calls `set_per_process_memory_fraction`. */
  readonly setsFraction: boolean;
  /** The segments from before the first event, oldest first. */
  readonly firstSegments: readonly Span[];
}
