/**
 * Which of the legacy stream's implicit waits an op makes; the driver treats ops differently. A "tied" stream is a
 * blocking stream that synchronizes with the legacy stream.
 */
export interface LegacyWaits {
  /** Whether the op, on the legacy stream, waits for the tied streams. */
  readonly forTied: boolean;
  /** Whether the op, on a tied stream, waits for the legacy stream. */
  readonly forLegacy: boolean;
}

export const AS_WORK: LegacyWaits = { forTied: true, forLegacy: true };
export const AS_ALLOCATION: LegacyWaits = { forTied: false, forLegacy: true };
export const AS_EVENT: LegacyWaits = { forTied: true, forLegacy: false };
/** For an op for which the driver queues nothing, such as an empty copy. */
export const AS_NOTHING: LegacyWaits = { forTied: false, forLegacy: false };
