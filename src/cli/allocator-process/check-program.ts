import { count, printable } from "../../core/support/index.js";
import { check as checkAllocator } from "../../testing/allocator/check.js";
import { contractIn } from "../../testing/allocator/options.js";
import { replay } from "../../testing/allocator/replay.js";
import { AllocatorError } from "../../testing/allocator/report/failure.js";
import { runAwaiting } from "../../testing/allocator/task.js";
import type { AllocatorFailure, AllocatorOptions, AllocatorSummary } from "../../testing/allocator/types.js";
import { FLAG_SPELLING } from "./flags.js";
import { RemoteAllocators } from "./protocol.js";
import { Session } from "./session.js";

const MOST_LISTED_LINES = 400;
const MOST_LISTED_REPEATS = 16;

/** A program that fails only as it exits has no ops to show, and no heap. */
type ExitFailure = Pick<AllocatorFailure, "check" | "message">;
export type ProgramFailure = (AllocatorFailure | ExitFailure) & { readonly stderr: string };

export interface ProgramResult {
  /** If every run passed. */
  readonly summary?: AllocatorSummary;
  readonly failures: readonly ProgramFailure[];
  /** The input that repeats a failure. */
  readonly transcript?: readonly string[];
}

async function failureIn(work: Promise<unknown>): Promise<AllocatorFailure | undefined> {
  try {
    await work;
    return undefined;
  } catch (error) {
    if (error instanceof AllocatorError) return error.failure;
    throw error;
  }
}

function shellTest(command: string, transcript: readonly string[]): string {
  // The input that fills a pool repeats one request many times. `yes` says that more briefly.
  const repeats = transcript.length - 1 - transcript.findLastIndex((line) => line !== transcript.at(-1));
  const listed = repeats > MOST_LISTED_REPEATS ? transcript.slice(0, -repeats) : transcript;
  const program = /[;&|\n]/.test(command) ? `(${printable(command)})` : printable(command);
  if (listed.length > MOST_LISTED_LINES) {
    return `# Its input has ${count(transcript.length, "line")}. With --out FOLDER, memtwin saves them as FILE.\n${program} < FILE`;
  }
  const printed = `printf '%s\\n' ${listed.map((line) => `'${line}'`).join(" ")}`;
  const input = listed === transcript ? printed : `{ ${printed}; yes '${transcript.at(-1)}' | head -n ${repeats}; }`;
  return `${input} | ${program}`;
}

function adviceFor(failure: AllocatorFailure, session: Session): string {
  if (failure.check === "protocol") return " Other output belongs on standard error.";
  // The test kit also reports a hang for a program that keeps answering without end. More time would not help that one.
  if (failure.check !== "hang" || !session.hasHung) return "";
  const flush = session.hasEverAnswered ? "" : " Does it flush its output after each line?";
  return ` It had ${session.timeoutMs} ms (--reply-timeout).${flush}`;
}

async function check(session: Session, options: AllocatorOptions): Promise<ProgramResult> {
  const remote = new RemoteAllocators(session);
  let summary: AllocatorSummary | undefined;
  const checking = runAwaiting(checkAllocator(remote.make, options, true, FLAG_SPELLING));
  const found = await failureIn(checking.then((result) => (summary = result)));
  if (!found) {
    const fault = await session.finishChild();
    const { errorText: stderr } = session;
    return { summary, failures: fault ? [{ check: fault.check, message: fault.message, stderr }] : [] };
  }
  session.requireStarted();

  // Confirm the failing case by itself: in a new process, and with the full time for each answer.
  const wasHurried = session.hasHung && session.mayHurry;
  const earlierErrorText = session.errorText;
  session.mayHurry = false;
  await session.stopChild();
  const testCase = { ...contractIn(options), capacity: found.capacity, ops: found.ops };
  const again = await failureIn(runAwaiting(replay(remote.make, testCase, true, FLAG_SPELLING)));
  await session.stopChild();
  if (!again && wasHurried) {
    const patient = await check(session, options);
    if (patient.failures.length > 0) return patient;
  }

  const failure = { ...found, ...again, repeatable: again !== undefined };
  const message = failure.message + adviceFor(failure, session);
  const { transcript } = remote;
  const test = shellTest(session.command, transcript);
  return {
    transcript,
    failures: [{ ...failure, message, test, stderr: again ? session.errorText : earlierErrorText }],
  };
}

/** `checkAllocator` on a shell command that speaks the line protocol. */
export async function checkProgram(
  command: string,
  timeoutMs: number,
  options: AllocatorOptions,
): Promise<ProgramResult> {
  const session = new Session(command, timeoutMs, { mayHurry: true });
  try {
    return await check(session, options);
  } finally {
    await session.close();
  }
}
