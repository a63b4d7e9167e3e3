import type { Op } from "../core/plan/op-table.js";
import { checkOptions, environmentVariable, requireChoice, requireFlag, requireWhole } from "../core/support/index.js";
import { type PlanSink, requireSink } from "./session/plan-sink.js";
import { noteOpening } from "./session/site.js";

const DEFAULT_UPLOAD_CACHE_ENTRIES = 1024;

export interface DeviceOptions {
  /** Which GPU, counted from 0. */
  ordinal?: number;
  /** The device's stream: a non-blocking one of its own, which is the default, or CUDA's shared null stream. */
  stream?: "own" | "shared";
  /** Findings are thrown by default. If they are only collected, an op that cannot run is skipped. */
  findings?: "throw" | "collect";
  /** Records each op with its caller's file and line. `true` keeps the ops for `toPlan`; a sink gets them as text. */
  record?: boolean | PlanSink;
  /** With true, using a buffer on another stream or on the host first waits for the work that it would race with. */
  trackEvents?: boolean;
  /** Makes `managed` the default kind of memory. The default is true if the environment has `MANAGED_MEMORY=1`. */
  managed?: boolean;
  /** The most constants that the upload cache keeps: 1,024 by default. */
  uploadCacheEntries?: number;
  /**
   * To expose a forgotten `await`, promises such as `whenDone()` settle only after the program's timers of up to this
   * many milliseconds have fired. The default is 250 on the simulator, and 0 (no delay) on a GPU.
   */
  holdWaits?: number;
  /** @internal */
  refuseAllocation?: (op: Op) => boolean;
}

export interface Settings {
  readonly record: boolean | PlanSink;
  readonly throws: boolean;
  readonly refuses: ((op: Op) => boolean) | undefined;
  readonly ordinal: number;
  readonly sharesStream: boolean;
  readonly trackEvents: boolean;
  readonly managed: boolean;
  readonly uploadCacheEntries: number;
  readonly holdWaits: number | undefined;
}

const KEYS = ["ordinal", "stream", "findings", "record", "trackEvents", "managed", "uploadCacheEntries", "holdWaits"];

export function settingsOf(call: string, options: DeviceOptions, moreKeys: readonly string[] = []): Settings {
  checkOptions(call, options, [...KEYS, ...moreKeys, ...(options?.refuseAllocation ? ["refuseAllocation"] : [])]);
  const { ordinal = 0, stream = "own", findings = "throw", record = false, trackEvents = false } = options;
  const { managed = environmentVariable("MANAGED_MEMORY") === "1" } = options;
  const { uploadCacheEntries = DEFAULT_UPLOAD_CACHE_ENTRIES, holdWaits, refuseAllocation: refuses } = options;
  requireWhole("ordinal", ordinal);
  requireWhole("uploadCacheEntries", uploadCacheEntries);
  if (holdWaits !== undefined) requireWhole("holdWaits", holdWaits);
  requireChoice("stream", stream, ["own", "shared"]);
  requireChoice("findings", findings, ["throw", "collect"]);
  if (typeof record !== "boolean") requireSink("record must be true, false,", record);
  for (const [name, flag] of Object.entries({ trackEvents, managed })) requireFlag(name, flag);
  noteOpening();
  const [sharesStream, throws] = [stream === "shared", findings === "throw"];
  return { ordinal, sharesStream, throws, record, trackEvents, managed, uploadCacheEntries, holdWaits, refuses };
}
