const FRAMES = 40;
const POSITION = /(?:\(|@|at (?:async )?)((?:[a-z-]+:\/\/|[A-Za-z]:\\|[/[<]).*?|[^\s()@]+):(\d+):\d+\)?$/;
const THIS_FILE = /device[/\\]session[/\\]site\.[jt]s(?:\?.*)?$/;

function positionsOnStack(): { file: string; line: string }[] {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = FRAMES;
  const { stack = "" } = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return stack.split("\n").flatMap((frame) => {
    const match = POSITION.exec(frame);
    return match ? [{ file: match[1], line: match[2] }] : [];
  });
}

function shortened(file: string): string {
  const path = file.startsWith("file://") ? decodeURIComponent(file.slice("file://".length)) : file;
  const folder = `${globalThis.process?.cwd?.()}/`;
  return path.startsWith(folder) ? path.slice(folder.length) : path;
}

/** The file and line that called into memtwin, such as `src/loader.js:41`. It costs a stack trace. */
export function callerSite(): string | undefined {
  const [own, ...callers] = positionsOnStack();
  if (!own) return undefined;
  // In a bundle the library is one file, and otherwise a folder.
  const library = own.file.replace(THIS_FILE, "");
  const caller = callers.find(({ file }) => !file.startsWith(library) && !file.startsWith("node:"));
  return caller && `${shortened(caller.file)}:${caller.line}`;
}
