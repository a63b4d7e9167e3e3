import { type ChildProcess, fork } from "node:child_process";
import { GpuUnavailableError } from "../../core/support/index.js";
import type { FuzzTarget } from "../../testing/fuzz/cases.js";
import type { Mismatch, Verdict } from "../../testing/fuzz/verdict.js";
import type { Answer, Reply, Task } from "./messages.js";

const KEPT_STDERR_LENGTH = 2000;
const START_TIMEOUT_MS = 120_000;

/** Thrown when Ctrl-C, which reaches the child too, has ended it. That says nothing about the plan. */
export class Interrupted extends Error {}

/** Checks plans, one at a time, in a child process. A child that faults, dies or hangs is replaced. */
export class Checker {
  /** Its name and driver, once a child has opened one. */
  gpu: string | undefined;
  private child: ChildProcess | undefined;
  private closed: Promise<string> = Promise.resolve("");
  private stderr = "";

  constructor(
    private readonly target: FuzzTarget,
    private readonly timeoutMs: number,
  ) {}

  async check(task: Task): Promise<Verdict> {
    if (!this.child) await this.start();
    this.child!.send(task, () => {});
    const reply = await this.nextReply(this.timeoutMs);
    if ("kind" in reply || reply.isSpent) await this.close();
    return "kind" in reply ? { mismatch: reply } : reply.verdict;
  }

  /** Ending a process gives all its GPU memory back. */
  async close(): Promise<void> {
    this.child?.kill("SIGKILL");
    this.child = undefined;
    await this.closed;
  }

  private async start(): Promise<void> {
    const child = fork(new URL("./child.js", import.meta.url), [this.target], {
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    this.child = child;
    this.stderr = "";
    child.stderr!.setEncoding("utf8").on("data", (text: string) => {
      this.stderr = (this.stderr + text).slice(-KEPT_STDERR_LENGTH);
    });
    this.closed = new Promise((resolve) => {
      child.on("error", (error) => resolve(error.message));
      child.on("close", (code, signal) => resolve(signal ?? `exit code ${code}`));
    });
    const reply = await this.nextReply(START_TIMEOUT_MS);
    if (!("kind" in reply)) return void (this.gpu = reply.gpu);
    const message = `The process that runs the plans did not start. ${reply.message}`;
    throw this.target === "gpu" ? new GpuUnavailableError(message) : new Error(message);
  }

  /** The child's answer, or why none came. */
  private async nextReply(timeoutMs: number): Promise<Answer | Mismatch> {
    const child = this.child!;
    const reply = await new Promise<Reply | "ended" | "late">((resolve) => {
      const settle = (outcome: Reply | "ended" | "late"): void => {
        clearTimeout(timer);
        child.off("message", settle).off("disconnect", onEnd).off("error", onEnd);
        resolve(outcome);
      };
      const onEnd = (): void => settle("ended");
      const timer = setTimeout(settle, timeoutMs, "late");
      child.on("message", settle).on("disconnect", onEnd).on("error", onEnd);
      if (!child.connected) onEnd();
    });
    if (reply === "late") return { kind: "hang", message: `There was no answer in ${timeoutMs / 1000} s.` };
    if (reply === "ended") {
      const how = await this.closed;
      if (how === "SIGINT") throw new Interrupted();
      return { kind: "crash", message: `The process ended with ${how}.\n${this.stderr}`.trim() };
    }
    if ("verdict" in reply) return reply;
    throw reply.cause === "no-gpu" ? new GpuUnavailableError(reply.error) : new Error(reply.error);
  }
}
