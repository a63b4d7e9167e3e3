import { count, formatSize, quote } from "../../core/support/index.js";
import type { Peaks } from "../history.js";
import type { Recording } from "../recording/recording.js";
import { SKIP_NOTHING, type SkippedAction } from "../recording/skipped.js";
import type { Baseline } from "../replay/baseline.js";
import type { Outcome } from "../replay/run.js";
import { type DeviceTrace, hasHistory, TRACE_ACTION } from "../snapshot.js";
import { sizeBeside } from "./size-beside.js";

export interface ReplayWarning {
  readonly kind:
    | "partial"
    | "unmatched"
    | "inconsistent"
    | "unknown-settings"
    | "other-devices"
    | "inferred-limit"
    | "fresh-start"
    | "after-oom"
    | "idle-setting"
    | "stopped"
    | "skipped-actions"
    | "profiler"
    | "xpu"
    | "unknown-actions"
    | "ambiguous"
    | "ambiguous-version"
    | "other-version"
    | "fraction"
    | "too-large"
    | "other-growth"
    | "not-modelled";
  readonly message: string;
}

const WITHOUT: Record<SkippedAction, string> = {
  free_requested:
    "the peak of allocated bytes is not known: the figure counts blocks until their frees complete, and may be too high",
  free_completed:
    "the peak of requested bytes is not known: frees are taken to complete at once, and the figure may be too low",
  segment_alloc:
    "the peak of reserved bytes is not known: every segment counts from the start, and the figure may be too high",
  segment_free:
    "the peak of reserved bytes is not known: released segments still count, and the figure may be too high",
};

function skippedMessage({ skipped }: Recording): string {
  if (skipped.includes("free_requested") && skipped.includes("free_completed")) {
    return `The history has no frees at all, so its peaks are not known, and the figures may be far too high. ${SKIP_NOTHING}`;
  }
  return `${skipped.map((action) => `The history has no ${action} events, so ${WITHOUT[action]}.`).join(" ")} ${SKIP_NOTHING}`;
}

function otherDevicesMessage(device: number, others: readonly DeviceTrace[]): string {
  const names = others.map(
    (each) => `${each.device}${each.events.action.includes(TRACE_ACTION.oom) ? " (which ran out of memory)" : ""}`,
  );
  return `This is device ${device}. The snapshot also has: ${names.join(", ")}.`;
}

function profilerMessage({ trace, recording, outcome }: Baseline): string {
  const gaps = trace.totals?.gaps ?? 0;
  return [
    "A profiler's trace has the sizes of blocks and not of requests, so the peak of requested bytes is only a bound.",
    "It records no settings, so the defaults are assumed. A memory snapshot has both.",
    recording.firstReservedBytes > 0 &&
      `It starts with ${formatSize(recording.firstReservedBytes)} reserved, and what was in use then is mostly known only as a total.`,
    gaps > 0 &&
      `Allocated bytes changed with no event ${count(gaps, "time")}, as when a thread that is not profiled allocates.`,
    outcome.firstMismatchEvent >= 0 &&
      `The model places ${outcome.matchedPlacements} of ${count(recording.requests.allocations, "block")} as recorded, so its what-ifs are estimates.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function historyWarnings({ snapshot, recording }: Baseline, outcome: Outcome): ReplayWarning[] {
  const warnings: ReplayWarning[] = [];
  const warn = (kind: ReplayWarning["kind"], message: string): void => void warnings.push({ kind, message });
  const { requests, firstReservedBytes } = recording;
  if (firstReservedBytes > 0) {
    warn(
      "partial",
      `The trace is partial: it starts mid-run, with ${formatSize(firstReservedBytes)} reserved and ` +
        `${count(requests.first.length, "block")} live. Earlier peaks are not in it. To get them, start recording ` +
        "sooner or raise max_entries.",
    );
  }
  if (recording.skipped.length > 0) warn("skipped-actions", skippedMessage(recording));
  if (requests.lostFrees > 0) {
    warn(
      "inconsistent",
      `The history lacks the free of ${count(requests.lostFrees, "block")}, so the figures may be too high. ` +
        "Take the snapshot while recording is on, and skip no actions.",
    );
  }
  if (outcome.firstMismatchEvent >= 0) {
    warn(
      "unmatched",
      `The model could not match the recording under its own settings: it placed ${outcome.matchedPlacements} of ` +
        `${count(requests.allocations, "block")} as recorded, and first differs at event ${outcome.firstMismatchEvent}. ` +
        `Its figures are estimates; the recorded peak is ${formatSize(recording.peakReservedBytes)} reserved. Likely ` +
        "causes: a memory limit that was not given, settings that changed mid-run, or a graph that was deleted.",
    );
  }
  if (!snapshot.settings)
    warn("unknown-settings", "The snapshot does not record its settings, so the defaults are assumed.");
  return warnings;
}

/** What a reader must know about the file, whatever is asked of it. `outcome` is a replay meant to match it. */
export function recordingWarnings(baseline: Baseline, outcome: Outcome): ReplayWarning[] {
  const { snapshot, device } = baseline;
  const warnings: ReplayWarning[] = snapshot.fromProfiler
    ? [{ kind: "profiler", message: profilerMessage(baseline) }]
    : historyWarnings(baseline, outcome);
  if (snapshot.unknownActions?.length) {
    const message = `Events whose action is unknown are left out: ${snapshot.unknownActions.map((name) => quote(name)).join(", ")}. If they move memory, the figures are wrong.`;
    warnings.push({ kind: "unknown-actions", message });
  }
  if (snapshot.fromXpu) {
    const message =
      "This is an XPU's run. Its allocator places blocks as CUDA's does by default, but of the settings that move them it has only expandable_segments.";
    warnings.push({ kind: "xpu", message });
  }
  const others = snapshot.devices.filter((each) => each.device !== device && hasHistory(each));
  if (others.length > 0) warnings.push({ kind: "other-devices", message: otherDevicesMessage(device, others) });
  return warnings;
}

export function inferredLimitWarning({ limit }: Recording): ReplayWarning {
  let source = `the least that the trace allows; the real one was under ${sizeBeside(limit.refusedBytes, limit.bytes)}`;
  if (limit.bytes >= limit.refusedBytes) source = "the most that was granted; the real one changed during the run";
  else if (limit.ofDevice) source = "from what the device had free when it refused a request";
  return {
    kind: "inferred-limit",
    message: `The run met a memory limit, which a snapshot does not record. It is taken as ${sizeBeside(limit.bytes, limit.refusedBytes)}, ${source}. Give the capacity if you know it.`,
  };
}

export const AFTER_OOM_WARNING: ReplayWarning = {
  kind: "after-oom",
  message:
    "The recorded run ran out of memory, so the trace lacks whatever it would have asked for next. " +
    "Getting past that request does not prove that the whole run fits.",
};

export function unknownPeaks({ snapshot, recording: { skipped } }: Baseline): (keyof Peaks)[] {
  const lacks = (...actions: SkippedAction[]): boolean => actions.some((action) => skipped.includes(action));
  const isUnknown = {
    requested: lacks("free_completed") || snapshot.fromProfiler === true,
    allocated: lacks("free_requested"),
    reserved: lacks("segment_alloc", "segment_free") || (lacks("free_requested") && lacks("free_completed")),
  };
  return (["requested", "allocated", "reserved"] as const).filter((peak) => isUnknown[peak]);
}
