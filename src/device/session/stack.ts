// Takes stack traces, and leaves the settings on `Error` as they were.

type Setting = "stackTraceLimit" | "prepareStackTrace";
const settings = Error as unknown as Partial<Record<Setting, unknown>>;

/** A frame as V8 holds it, before any source map. */
export interface RawFrame {
  getScriptNameOrSourceURL(): string | null | undefined;
  /** In characters from the start of the script. */
  getPosition(): number;
}

function restore(name: Setting, value: unknown): void {
  if (value === undefined) delete settings[name];
  else settings[name] = value;
}

/** An error whose stack has `frames` frames above this function's own. The stack is formatted only if it is read. */
export function traced(frames: number): Error {
  const { stackTraceLimit } = settings;
  settings.stackTraceLimit = frames + 1;
  try {
    return new Error();
  } finally {
    restore("stackTraceLimit", stackTraceLimit);
  }
}

const asTheyAre = (_: unknown, frames: RawFrame[]): RawFrame[] => frames;

/** From this function up, or from above the latest call of `below`. No text is made, and no source map is read. */
export function rawFrames(frames: number, below?: (...parameters: never[]) => unknown): readonly RawFrame[] {
  const { stackTraceLimit, prepareStackTrace } = settings;
  const holder: { stack?: unknown } = {};
  settings.stackTraceLimit = frames;
  settings.prepareStackTrace = asTheyAre;
  try {
    Error.captureStackTrace(holder, below);
    return holder.stack as RawFrame[];
  } finally {
    restore("stackTraceLimit", stackTraceLimit);
    restore("prepareStackTrace", prepareStackTrace);
  }
}
