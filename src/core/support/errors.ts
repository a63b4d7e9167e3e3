/** Input that memtwin cannot use. The command line prints the message and exits with 2. */
export class InputError extends Error {
  override name = "InputError";
  /** The line of the input at fault, counted from 1, where there is one. */
  line: number | undefined;

  constructor(message: string, options: { line?: number; cause?: unknown } = {}) {
    super(message, options.cause === undefined ? undefined : { cause: options.cause });
    this.line = options.line;
  }
}

/** Input past one of memtwin's own limits. It says nothing about what a GPU would do. */
export class LimitError extends InputError {
  override name = "LimitError";
}

/** There is no usable GPU, or it is too small for the work. The command line exits with 3. */
export class GpuUnavailableError extends Error {
  override name = "GpuUnavailableError";
}

/** The GPU works, but lacks a feature that was asked for. */
export class UnsupportedError extends GpuUnavailableError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Sets the line of an `InputError` that has none, and returns the error. */
export function onLine(error: unknown, line: number | undefined): unknown {
  if (error instanceof InputError) error.line ??= line;
  return error;
}

/** What `work` gives, or `fallback` if it throws. */
export function orElse<Value, Fallback>(work: () => Value, fallback: Fallback): Value | Fallback {
  try {
    return work();
  } catch {
    return fallback;
  }
}
