// The files that `check` writes. A mistake in their names must show before the program has run for an hour.
import { fstatSync } from "node:fs";
import { resolve } from "node:path";
import { InputError, orElse } from "../../core/support/index.js";
import { refuseOverwriting, requireWritable, statsOf, writeWhole } from "../files.js";
import type { ReportFlags } from "../reports/flags.js";
import { type ReportOutput, streamOutput } from "../reports/reporter.js";
import { batches } from "../terminal.js";

export interface OutputFlags extends ReportFlags {
  out?: string;
  report?: string;
}

/** The standard stream that a path refers to, if any. Replacing that file would lose what the program printed. */
function streamAt(path: string): NodeJS.WriteStream | undefined {
  if (path === "-") return process.stdout;
  const file = statsOf(path);
  const isOpenAs = ({ fd }: { fd: number }): boolean =>
    orElse(() => fstatSync(fd).ino === file?.ino && fstatSync(fd).dev === file.dev, false);
  return file?.isCharacterDevice() ? undefined : [process.stdout, process.stderr].find(isOpenAs);
}

/** `inputs` are the program's file and its arguments, any of which may be a script. */
export function checkOutputPaths(flags: OutputFlags, inputs: readonly string[]): void {
  const { out, report, writeSuppressions, suppressions = [] } = flags;
  if (out === "" || report === "") throw new InputError("--out and --report take a file's name.");
  if (out && streamAt(out))
    throw new InputError("--out takes a file's name, since the standard streams are the program's.");
  const paths = [out, report && !streamAt(report) ? report : undefined, writeSuppressions].filter(Boolean) as string[];
  for (const [index, path] of paths.entries()) {
    refuseOverwriting(path, path === writeSuppressions ? inputs : [...inputs, ...suppressions]);
    const isShared = paths.slice(0, index).some((other) => resolve(other) === resolve(path));
    if (isShared && !statsOf(path)?.isCharacterDevice()) {
      throw new InputError(`Cannot write ${path} twice. Give each output a name of its own.`);
    }
    requireWritable(path);
  }
}

export function reportOutput(path: string | undefined): ReportOutput {
  const stream = path === undefined ? process.stderr : streamAt(path);
  if (stream) return streamOutput(stream);
  return { paint: (_style, text) => text, write: (pieces) => writeWhole(path!, batches(pieces)) };
}
