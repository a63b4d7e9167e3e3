import { InputError, quote } from "../../core/support/index.js";
import type { Violation } from "../../testing/allocator/types.js";
import { Child } from "./child.js";
import { Watchdog } from "./watchdog.js";

/** What a shell exits with when it cannot find or run a command. */
const NOT_STARTED_CODES = [126, 127];
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/**
 * When hurrying (see `mayHurry`), an answer may take `factor` times as long as the slowest so far, or `leastMs` if
 * more.
 */
const HURRY = { factor: 4, leastMs: 100 };

/** Keeps one child running, starts another after a fault, and leaves none behind however memtwin ends. */
export class Session {
  hasEverAnswered = false;
  /** Shrinking a hang repeats it dozens of times. With this set, the timeouts after the first hang are short. */
  mayHurry: boolean;
  hasHung = false;
  /** The latest child, which may have ended. */
  private child: Child | undefined;
  private running = false;
  private interrupted = false;
  private readonly slowestMs = { start: 0, later: 0 };
  private readonly watchdog = new Watchdog();

  constructor(
    readonly command: string,
    readonly timeoutMs: number,
    { mayHurry }: { mayHurry: boolean },
  ) {
    this.mayHurry = mayHurry;
    for (const signal of SIGNALS) process.on(signal, this.onSignal);
  }

  /** Of the latest child. */
  get errorText(): string {
    return this.child?.errorText.trimEnd() ?? "";
  }

  /** A command that the shell cannot run is a mistake in the flag, not a fault of an allocator. */
  requireStarted(): void {
    if (this.hasEverAnswered || !NOT_STARTED_CODES.includes(this.child?.exitCode ?? 0)) return;
    throw new InputError(`--allocator: cannot start ${quote(this.command)}. ${this.errorText}`);
  }

  /**
   * Sends `line`, which is `question` or a reply that the program needs to answer it. Gives what `parse` makes of the
   * answer. `parse` may throw a `Violation` too.
   */
  async ask<Answer>(line: string, question: string, parse: (answer: string) => Answer): Promise<Answer> {
    await this.haltIfInterrupted();
    const phase = this.running ? "later" : "start";
    if (!this.running) {
      this.child = new Child(this.command);
      this.running = true;
      this.watchdog.watch(this.child.survey());
    }
    const hurriedMs = Math.max(HURRY.leastMs, HURRY.factor * this.slowestMs[phase]);
    const askedAt = performance.now();
    try {
      const timeoutMs = Math.min(this.timeoutMs, this.hasHung && this.mayHurry ? hurriedMs : Infinity);
      const answer = await this.child!.ask(line, question, timeoutMs);
      this.slowestMs[phase] = Math.max(this.slowestMs[phase], performance.now() - askedAt);
      this.hasEverAnswered = true;
      if (phase === "start") this.watchdog.watch(this.child!.survey());
      return parse(answer);
    } catch (error) {
      this.hasHung ||= this.child!.fault?.check === "hang";
      await this.stopChild();
      await this.haltIfInterrupted();
      throw error;
    }
  }

  /** Lets the child end by itself, as a leak checker needs. Gives its fault, if it has one. */
  async finishChild(): Promise<Violation | undefined> {
    const fault = this.running ? await this.child!.finish(this.timeoutMs) : undefined;
    await this.stopChild();
    await this.haltIfInterrupted();
    return fault;
  }

  async stopChild(): Promise<void> {
    this.running = false;
    const stopped = this.child?.stop();
    this.watchdog.watch([]);
    await stopped;
  }

  async close(): Promise<void> {
    await this.stopChild();
    await this.watchdog.close();
    for (const signal of SIGNALS) process.off(signal, this.onSignal);
  }

  /** A child that we killed must not be reported as a crash, nor be started again. */
  private haltIfInterrupted(): Promise<never> | undefined {
    return this.interrupted ? new Promise(() => {}) : undefined;
  }

  /** The terminal's Ctrl-C does not reach the child, which is in another group. */
  private readonly onSignal = (signal: NodeJS.Signals): void => {
    this.interrupted = true;
    void this.close().then(() => process.kill(process.pid, signal));
  };
}
