// A call that failed has done nothing. It is a finding if it shows a mistake, and else a warning.
import { formatSize } from "../../../core/support/index.js";
import type { Entry } from "../../log/reader.js";
import type { Sites } from "../../places/sites.js";
import { type Plan, plainName, type Verdict } from "../plan.js";
import type { Mistakes } from "./mistakes.js";

/** Without CUDA_ERROR_. */
const ERRORS: Readonly<Record<number, string>> = {
  1: "INVALID_VALUE",
  2: "OUT_OF_MEMORY",
  101: "INVALID_DEVICE",
  400: "INVALID_HANDLE",
  401: "ILLEGAL_STATE",
  700: "ILLEGAL_ADDRESS",
  701: "LAUNCH_OUT_OF_RESOURCES",
  710: "ASSERT",
  712: "HOST_MEMORY_ALREADY_REGISTERED",
  713: "HOST_MEMORY_NOT_REGISTERED",
  716: "MISALIGNED_ADDRESS",
  719: "LAUNCH_FAILED",
  800: "NOT_PERMITTED",
  801: "NOT_SUPPORTED",
};

const CAPTURE_ERRORS: Readonly<Record<number, string>> = {
  900: "it is not allowed while a stream captures",
  901: "an earlier call had ruined the capture",
  902: "it would have merged two captures",
  903: "this stream did not begin the capture",
  904: "a stream that joined the capture was never waited for",
  905: "it waits for work from outside the capture",
  906: "it uses the default stream while a blocking stream captures",
  907: "its event was last recorded in a capture",
  908: "another thread began the capture",
};
const CAPTURE_RUINED = 901;
const OUT_OF_MEMORY = 2;
const NOT_SUPPORTED = 801;
const ILLEGAL_ADDRESS = 700;
const MISALIGNED_ADDRESS = 716;
const FORK_NOT_JOINED = 904;
const NO_CONTEXT = 201;
/** CUDA_ERROR_DEINITIALIZED and CONTEXT_IS_DESTROYED, which destructors get as a program exits. */
const UNREMARKABLE = new Set([4, 709]);
/** After one of these, every call fails with it. */
const CRASHES = new Set([700, 702, 710, 714, 715, 716, 717, 718, 719]);
const MISTAKES = new Set([1, 400, 401, 713]);

export class FailedCalls {
  private firstUnfinished: { readonly name: string; readonly site: string | undefined } | undefined;
  private hasCrashed = false;
  private isCaptureRuined = false;
  /**
   * By thread, the warning for its last call, if that failed for lack of a context. In a new thread the runtime gets
   * this failure, sets a context and calls again, so the warning is dropped if the call is retried.
   */
  private readonly awaitingRetry = new Map<number, Verdict>();

  constructor(
    private readonly plan: Plan,
    private readonly sites: Sites,
    private readonly mistakes: Mistakes,
  ) {}

  /** Notes a launch that has no footprint. After a crash, the first such launch is the likeliest cause. */
  noteUnfinished(name: string): void {
    this.firstUnfinished ??= { name, site: this.plan.site };
  }

  noteNewCapture(): void {
    this.isCaptureRuined = false;
  }

  /** Must be called before each modelled call is handled. */
  noteCall({ fields: { thread, status } }: Entry): void {
    const earlier = this.awaitingRetry.size > 0 && this.awaitingRetry.get(thread);
    if (!earlier) return;
    this.awaitingRetry.delete(thread);
    if (earlier.site !== this.plan.site || status === NO_CONTEXT) this.plan.say(earlier);
  }

  finish(): void {
    for (const verdict of this.awaitingRetry.values()) this.plan.say(verdict);
  }

  report(entry: Entry): void {
    const { status, place } = entry.fields;
    const name = plainName(entry.call!);
    const error = ERRORS[status] ? `CUDA_ERROR_${ERRORS[status]}` : `CUDA error ${status}`;
    if (UNREMARKABLE.has(status) || this.hasCrashed) return;
    if (status === NO_CONTEXT) return this.noteNoContext(entry, name);
    if (CRASHES.has(status)) return this.reportCrash(status, error);
    if (status in CAPTURE_ERRORS) return this.reportInCapture(name, status);
    const known = MISTAKES.has(status) || status === NOT_SUPPORTED ? this.mistakes.find(entry, name) : undefined;
    if (known) return this.plan.say({ ...known, name });

    const size = status === OUT_OF_MEMORY && entry.fields.bytes ? ` for ${formatSize(entry.fields.bytes)}` : "";
    const message = `${name} failed${size} with ${error}, and so did nothing`;
    // Libraries try calls to see whether they work.
    if (!this.sites.isDirect(place) && status !== OUT_OF_MEMORY && entry.action.match(/^(alloc|create|register)/))
      return;
    if (MISTAKES.has(status) && this.sites.isDirect(place)) {
      return this.plan.say({ kind: "invalid-call", name, message, fix: "Check its arguments, and its result." });
    }
    this.plan.say({
      kind: "failed-call",
      name,
      message,
      fix: "Make sure that the program handles this failure.",
    });
  }

  private noteNoContext({ action, fields }: Entry, name: string): void {
    // A query that says "not ready" is not logged, so its second try may not be seen.
    if (!this.sites.isDirect(fields.place) || action.startsWith("sync-")) return;
    this.awaitingRetry.set(fields.thread, {
      kind: "failed-call",
      name,
      site: this.plan.site,
      message: `${name} failed with CUDA_ERROR_INVALID_CONTEXT, and so did nothing`,
      fix: "Make a context current on this thread first, as with cuCtxSetCurrent.",
    });
  }

  private reportCrash(status: number, error: string): void {
    this.hasCrashed = true;
    const { name, site } = this.firstUnfinished ?? {};
    const kind =
      status === ILLEGAL_ADDRESS ? "out-of-bounds" : status === MISALIGNED_ADDRESS ? "misaligned" : "failed-call";
    const message = `the GPU stopped with ${error}${name ? `, and ${name} is the first launch that did not finish` : ""}`;
    this.plan.say({ kind, name, site, message, fix: "Run it under compute-sanitizer to see the instruction." });
  }

  private reportInCapture(name: string, status: number): void {
    if (status === CAPTURE_RUINED && this.isCaptureRuined) return;
    this.isCaptureRuined = true;
    const fix =
      status === FORK_NOT_JOINED
        ? "Make the first stream wait for the others before it ends."
        : "Move it out of the capture.";
    this.plan.say({
      kind: "illegal-in-capture",
      name,
      message: `${name} failed, since ${CAPTURE_ERRORS[status]}`,
      fix,
    });
  }
}
