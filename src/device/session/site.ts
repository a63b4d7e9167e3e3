// Which frame of a stack trace is the program's.
import { orElse } from "../../core/support/index.js";
import { traced } from "./stack.js";
import { framesIn, type Position, positionOf, siteAt } from "./stack-text.js";

export const MOST_FRAMES = 40;
const THIS_FOLDER = /device[/\\]session[/\\]stack\.[jt]s$/;

/** The folder that holds all of memtwin's code, given the file of `traced`. Undefined in a bundle. */
export const libraryFolderOf = (file: string): string | undefined =>
  THIS_FOLDER.test(file) ? file.replace(THIS_FOLDER, "") : undefined;

let opening: Error | undefined;
let isOwn: ((position: Position) => boolean) | undefined;

/** Saves a trace for `locateLibrary`. Call it only from `settingsOf`, so that the Device's opener is frame 4. */
export function noteOpening(): void {
  opening ??= traced(3);
}

const positionsIn = (error: Error | undefined): (Position | undefined)[] => framesIn(error?.stack).map(positionOf);

const isBefore = (one: Position, other: Position): boolean => (one.line - other.line || one.column - other.column) < 0;

/**
 * Returns a test for whether a position is in memtwin's code. A bundle may hold the program too, with each module after
 * those that it imports. There, the Device's code lies between `orElse`, which all of it imports, and the function that
 * opens a Device.
 */
function locateLibrary(): (position: Position) => boolean {
  // `orElse` makes the call inside a `try`, so no engine drops its frame as a tail call.
  const [own, ...callers] = positionsIn(orElse(traced.bind(undefined, 1), undefined));
  if (!own) return () => true;
  const folder = libraryFolderOf(own.file);
  if (folder !== undefined) return ({ file }) => file.startsWith(folder);
  const [first, last] = [callers[0], positionsIn(opening)[3]].map((end) => (end?.file === own.file ? end : undefined));
  return (position) =>
    position.file === own.file && !(first && isBefore(position, first)) && !(last && isBefore(last, position));
}

/** Undefined unless the frame is the program's. */
export function siteOfFrame(frame: string): string | undefined {
  const position = positionOf(frame);
  if (!position || (isOwn ??= locateLibrary())(position)) return undefined;
  return siteAt(
    position,
    orElse(() => process.cwd(), undefined),
  );
}

/** The file and line that called into memtwin, such as `src/loader.js:41`. It costs the text of a stack trace. */
export function callerSite(siteOf = siteOfFrame): string | undefined {
  for (const frame of framesIn(traced(MOST_FRAMES).stack)) {
    const site = siteOf(frame);
    if (site !== undefined) return site;
  }
  return undefined;
}
