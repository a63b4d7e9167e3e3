import { readdirSync } from "node:fs";
import { join } from "node:path";
import { InputError, printable } from "../core/support/index.js";
import { fileKindOf } from "../formats/file-kind.js";
import { cannotRead } from "../core/io/system-errors.js";
import { aboutFile, readChunks, statsOf } from "./files.js";
import { printError } from "./terminal.js";

const NAMES_SHOWN = 3;

export function isFolder(path: string): boolean {
  return path !== "-" && statsOf(path)?.isDirectory() === true;
}

/** An unreadable file may be a rank's trace, so keep it: the reader will then report what is wrong with it. */
async function mayBeTrace(path: string): Promise<boolean> {
  return (await fileKindOf(readChunks(path), path).catch(() => "trace")) === "trace";
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).filter((name) => !name.startsWith("."));
  } catch (error) {
    throw cannotRead(error);
  }
}

/** A folder's snapshots and profiler traces, with rank 2 before rank 10. Logs and other files are passed over. */
export function tracesIn(folder: string): Promise<string[]> {
  return aboutFile(folder, async () => {
    const paths = namesIn(folder)
      .sort(new Intl.Collator("en", { numeric: true }).compare)
      .map((name) => join(folder, name));
    const traces: string[] = [];
    for (const path of paths) if (statsOf(path)?.isFile() !== false && (await mayBeTrace(path))) traces.push(path);
    const leftOut = paths.filter((path) => !traces.includes(path));
    if (traces.length > 0 && leftOut.length > 0) {
      const more = leftOut.length > NAMES_SHOWN ? ` and ${leftOut.length - NAMES_SHOWN} more` : "";
      printError(`memtwin: left out, as no snapshots: ${printable(leftOut.slice(0, NAMES_SHOWN).join(", "))}${more}.`);
    }
    if (traces.length > 0) return traces;
    const inner = paths.find(isFolder);
    throw new InputError(
      `The folder holds no snapshot or profiler trace.${inner ? ` Give one of its folders, such as ${printable(inner)}.` : ""}`,
    );
  });
}
