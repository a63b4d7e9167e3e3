import { threadOf } from "../../core/plan/op-table.js";
import type { Capture } from "../../core/simulator/index.js";
import type { Addon, CaptureMode } from "../addon/types.js";
import { ignoringDriverErrors } from "../gpu.js";

/**
 * Tracks the open captures, and the capture mode in which to make each driver call. One host thread makes the calls of
 * all the plan's threads, so the driver takes every capture for the caller's own.
 */
export class CaptureModes {
  readonly open = new Set<Capture>();
  private readonly modes = new Map<string, CaptureMode>();
  /** The host thread's own mode, saved while it is switched to another. */
  private original: CaptureMode | undefined;

  constructor(private readonly addon: Addon) {}

  get isCapturing(): boolean {
    return this.open.size > 0;
  }

  set(thread: string, mode: CaptureMode): void {
    this.modes.set(thread, mode);
  }

  /**
   * Makes a call in the capture mode of the plan's `thread`. It uses relaxed mode instead if the driver would mistake
   * another thread's capture for this thread's.
   */
  asThread<Result>(thread: string, call: () => Result): Result {
    if (!this.isCapturing) return call();
    const misleads = [...this.open].some(({ began, mode }) => mode !== "relaxed" && threadOf(began.op) !== thread);
    return this.within(misleads ? "relaxed" : (this.modes.get(thread) ?? "global"), call);
  }

  /** Makes a call that is not in the plan, in relaxed mode so that no open capture forbids it. */
  unjudged<Result>(call: () => Result): Result {
    return this.isCapturing ? this.within("relaxed", call) : call();
  }

  /** Restores the host thread's mode, in case an earlier attempt failed. */
  close(): void {
    const restore = (): boolean =>
      ignoringDriverErrors(() => this.original && this.addon.exchangeCaptureMode(this.original));
    if (!restore()) restore();
  }

  private within<Result>(mode: CaptureMode, call: () => Result): Result {
    const previous = this.addon.exchangeCaptureMode(mode);
    const isOutermost = this.original === undefined;
    this.original ??= previous;
    try {
      return call();
    } finally {
      this.addon.exchangeCaptureMode(previous);
      if (isOutermost) this.original = undefined;
    }
  }
}
