import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { constants } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import { quote } from "../../core/support/index.js";
import { Violation } from "../../testing/allocator/types.js";
import { ProcessTree } from "./process-tree.js";

const LONGEST_LINE = 4096;
/** An answer to a long batch may be this many times as long as the request: a one-digit size may get a long offset. */
const LONGEST_ANSWER_RATIO = 12;
const KEPT_ERROR_LENGTH = 4000;
/** How long the pipes may stay open after an exit: a grandchild can hold them for ever. */
const DRAIN_MS = 200;

function describeExit(code: number | null, signal: string | null): string {
  // This is how the shell in between reports a signal.
  const name = signal ?? Object.entries(constants.signals).find(([, number]) => code === 128 + number)?.[0];
  return name ? `was killed by ${name}` : `exited with code ${code}`;
}

/** A shell command that answers each line with one line. After its first fault it answers no more. */
export class Child {
  /** The start and the end of its standard error. A sanitizer says most at the start, and a traceback at the end. */
  errorText = "";
  exitCode: number | null = null;
  fault: Violation | undefined;
  private readonly process: ChildProcessWithoutNullStreams;
  private tree: ProcessTree | undefined;
  private readonly ended: Promise<void>;
  private hasEnded = false;
  private partialLine = "";
  private question: string | undefined;
  private longestLine = LONGEST_LINE;
  private waiter: { resolve(line: string): void; reject(fault: Violation): void } | undefined;

  constructor(command: string) {
    // In a group of its own, so that one signal reaches all that it starts.
    this.process = spawn(command, { shell: true, detached: process.platform !== "win32" });
    this.tree = this.process.pid === undefined ? undefined : new ProcessTree(this.process.pid);
    this.ended = new Promise<string>((resolve) => {
      this.process.on("error", (error) => resolve(`could not be started (${error.message})`));
      this.process.on("close", (code, signal) => resolve(describeExit(code, signal)));
      this.process.on("exit", (code, signal) => {
        this.exitCode = code;
        this.kill();
        setTimeout(resolve, DRAIN_MS, describeExit(code, signal)).unref();
      });
    }).then((how) => {
      this.hasEnded = true;
      for (const stream of [this.process.stdin, this.process.stdout, this.process.stderr]) stream.destroy();
      this.fail("crash", `The program ${how} ${this.waiter ? "at" : "after"} ${this.lastQuestion}.`);
    });
    // A broken pipe means that it has ended, and its exit says more.
    this.process.stdin.on("error", () => {});
    this.process.stdout.setEncoding("utf8").on("data", (text: string) => this.receive(text));
    this.process.stderr.setEncoding("utf8").on("data", (text: string) => {
      const all = this.errorText + text;
      const half = KEPT_ERROR_LENGTH / 2;
      this.errorText = all.length > KEPT_ERROR_LENGTH ? `${all.slice(0, half)}\n…\n${all.slice(3 - half)}` : all;
    });
  }

  /** `line` is the question itself, or a reply that the program needs in order to answer it. */
  async ask(line: string, question: string, timeoutMs: number): Promise<string> {
    if (this.fault) throw this.fault;
    this.question = question;
    this.longestLine = Math.max(LONGEST_LINE, LONGEST_ANSWER_RATIO * question.length);
    const answer = new Promise<string>((resolve, reject) => (this.waiter = { resolve, reject }));
    const waiter = this.waiter;
    const giveUp = (): void => {
      if (this.waiter !== waiter) return;
      const unfinished = this.partialLine && ` It wrote ${quote(this.partialLine)} with no newline.`;
      this.fail("hang", `The program did not answer ${this.lastQuestion}.${unfinished}`);
    };
    // If memtwin itself was held up, the answer may be waiting in the pipe. Node reads that before it runs an
    // immediate.
    const timer = setTimeout(() => setImmediate(giveUp), timeoutMs);
    this.process.stdin.write(`${line}\n`);
    return answer.finally(() => clearTimeout(timer));
  }

  /** Notes its descendants, and gives their process groups. */
  survey(): number[] {
    return this.tree?.survey() ?? [];
  }

  /**
   * Closes its input, and waits up to `timeoutMs` for it to exit. Gives its fault, if it had one or exits with an
   * error.
   */
  async finish(timeoutMs: number): Promise<Violation | undefined> {
    if (this.fault) return this.fault;
    this.question = undefined;
    this.survey();
    this.process.stdin.end();
    await Promise.race([this.ended, delay(timeoutMs, undefined, { ref: false })]);
    const fault = this.fault as Violation | undefined;
    return fault?.check === "protocol" || (this.hasEnded && this.exitCode !== 0) ? fault : undefined;
  }

  /** Kills it and all that it started, and waits until it is gone. */
  stop(): Promise<void> {
    this.kill();
    return this.ended;
  }

  private get lastQuestion(): string {
    return this.question === undefined ? "the end of its input" : quote(this.question);
  }

  private kill(): void {
    // Only once, since its group's id may later be given to another process.
    this.tree?.kill();
    this.tree = undefined;
  }

  private receive(text: string): void {
    if (this.fault) return;
    const lines = (this.partialLine + text).split("\n");
    this.partialLine = lines.pop()!;
    const answers = lines.map((line) => line.trim()).filter(Boolean);
    if (this.partialLine.length > this.longestLine) {
      this.fail(
        "protocol",
        `The program wrote a line of over ${this.longestLine} characters: ${quote(this.partialLine)}.`,
      );
    } else if (answers.length > (this.waiter ? 1 : 0)) {
      const shown = answers.slice(0, 3).map(quote).join(", ");
      this.fail("protocol", `The program wrote more than one line for ${this.lastQuestion}: ${shown}.`);
    } else if (answers.length === 1) {
      this.waiter!.resolve(answers[0]);
      this.waiter = undefined;
    }
  }

  private fail(check: "crash" | "hang" | "protocol", message: string): void {
    this.fault ??= new Violation(check, message);
    this.waiter?.reject(this.fault);
    this.waiter = undefined;
  }
}
