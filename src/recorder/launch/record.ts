import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { InputError, messageOf, quote } from "../../core/support/index.js";
import { stdioWith } from "./descriptors.js";
import { environmentWithoutGpu, recordingEnvironment } from "./environment.js";
import { requireProgram } from "./programs.js";
import { SignalRelay } from "./signals.js";
import type { Machine } from "./without-gpu.js";

/** One of the two is null. */
export interface ProgramEnd {
  readonly exitCode: number | null;
  readonly signal: NodeJS.Signals | null;
}

export interface RecordOptions {
  /** It gets remarks for the user. */
  readonly notify?: (text: string) => void;
  /** File descriptors that the program inherits, beside the standard three. */
  readonly descriptors?: readonly number[];
  /** No launch goes unmeasured, however long that takes. */
  readonly measureAll?: boolean;
  /** With this, the program runs on the stand-ins, and on no GPU. */
  readonly machine?: Machine;
}

function cannotStart(name: string, error: unknown): InputError {
  // The program's own file was found a moment ago, so ENOENT is about another file.
  const lacksInterpreter = (error as NodeJS.ErrnoException).code === "ENOENT";
  const cause = lacksInterpreter ? "the interpreter or loader that it names is missing" : messageOf(error);
  return new InputError(`Cannot run ${quote(name)}: ${cause}.`);
}

/**
 * Runs a command under the recorder, with this process's standard streams, and waits for its end. Each of its processes
 * that starts CUDA writes logs into `folder`, which must exist and be empty.
 */
export async function record(
  [name, ...args]: readonly string[],
  folder: string,
  { notify = () => {}, descriptors = [], measureAll = false, machine }: RecordOptions = {},
): Promise<ProgramEnd> {
  requireProgram(name);
  const env = machine
    ? environmentWithoutGpu(resolve(folder), machine)
    : { ...recordingEnvironment(resolve(folder), notify), MEMTWIN_MEASURE_ALL: measureAll ? "1" : undefined };
  const relay = new SignalRelay();
  try {
    await relay.open();
    if (relay.early) return { exitCode: null, signal: relay.early };
    relay.program = spawn(name, args, { stdio: stdioWith(descriptors), env });
    const [exitCode, signal] = (await once(relay.program, "exit")) as [number | null, NodeJS.Signals | null];
    return { exitCode, signal };
  } catch (error) {
    throw cannotStart(name, error);
  } finally {
    await relay.close();
  }
}
