import { InputError, printable, quote } from "../../core/support/index.js";
import { checkAllocatorAsync } from "../../testing/allocator/check.js";
import { AllocatorError } from "../../testing/allocator/failure.js";
import { replayAllocatorAsync } from "../../testing/allocator/replay.js";
import type { AllocatorFailure, AllocatorOptions, AllocatorSummary } from "../../testing/allocator/types.js";
import { RemoteAllocators } from "./protocol.js";
import { Session } from "./session.js";

/** What a shell exits with when it cannot find or run a command. */
const NOT_STARTED_CODES = [126, 127];
const MOST_LISTED_REPEATS = 16;

/** A program that fails only as it exits has no ops to show, and no heap. */
type ExitFailure = Pick<AllocatorFailure, "check" | "message">;
export type ProgramFailure = (AllocatorFailure | ExitFailure) & { readonly stderr: string };

export interface ProgramResult extends Partial<AllocatorSummary> {
  readonly failures: readonly ProgramFailure[];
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
  // A pool is filled by one request, over and over.
  const repeats = transcript.length - 1 - transcript.findLastIndex((line) => line !== transcript.at(-1));
  const listed = repeats > MOST_LISTED_REPEATS ? transcript.slice(0, -repeats) : transcript;
  const printed = `printf '%s\\n' ${listed.map((line) => `'${line}'`).join(" ")}`;
  const input = listed === transcript ? printed : `{ ${printed}; yes '${transcript.at(-1)}' | head -n ${repeats}; }`;
  return `${input} | ${/[;&|\n]/.test(command) ? `(${printable(command)})` : printable(command)}`;
}

function adviceFor(failure: AllocatorFailure, session: Session): string {
  if (failure.check === "protocol") return " Other output belongs on standard error.";
  if (failure.check !== "hang") return "";
  const flush = session.hasEverAnswered ? "" : " Does it flush its output after each line?";
  return ` It had ${session.timeoutMs} ms (--reply-timeout).${flush}`;
}

async function check(command: string, session: Session, options: AllocatorOptions): Promise<ProgramResult> {
  const remote = new RemoteAllocators(session);
  let summary: AllocatorSummary | undefined;
  const found = await failureIn(checkAllocatorAsync(remote.make, options).then((result) => (summary = result)));
  const errorText = (): string => session.child!.errorText.trimEnd();
  if (!found) {
    const fault = await session.finishChild();
    return { ...summary, failures: fault ? [{ check: fault.check, message: fault.message, stderr: errorText() }] : [] };
  }
  if (!session.hasEverAnswered && NOT_STARTED_CODES.includes(session.child!.exitCode ?? 0)) {
    throw new InputError(`--allocator: cannot start ${quote(command)}. ${errorText()}`);
  }

  // The case must stand on its own: in a new process, and with the full time for each answer.
  const wasHurried = session.hasHung && session.mayHurry;
  const earlierErrorText = errorText();
  session.mayHurry = false;
  await session.stopChild();
  const { capacity, ops, seed, runs } = found;
  const { align, policy, recovery, minBytes, maxBytes } = options;
  const testCase = { capacity, ops, align, policy, recovery, minBytes, maxBytes };
  const again = await failureIn(replayAllocatorAsync(remote.make, testCase));
  await session.stopChild();
  if (!again && wasHurried) {
    const patient = await check(command, session, options);
    if (patient.failures.length > 0) return patient;
  }

  const failure = { ...found, ...again, repeatable: again !== undefined };
  const message = failure.message + adviceFor(failure, session);
  const test = shellTest(command, remote.transcript);
  return { seed, runs, failures: [{ ...failure, message, test, stderr: again ? errorText() : earlierErrorText }] };
}

/** `checkAllocator` on a shell command that speaks the line protocol. */
export async function checkProgram(
  command: string,
  timeoutMs: number,
  options: AllocatorOptions,
): Promise<ProgramResult> {
  const session = new Session(command, timeoutMs);
  try {
    return await check(command, session, options);
  } finally {
    await session.close();
  }
}
