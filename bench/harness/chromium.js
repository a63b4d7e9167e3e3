import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const PROGRAMS = ["chromium", "chromium-browser", "google-chrome"];

export const HOW_TO_GET_CHROMIUM =
  "No Chromium was found. Install it (on Debian, `apt-get install chromium`), or set MEMTWIN_CHROMIUM to its path.";

/** The path of the first of these programs that is installed. */
export function findProgram(names) {
  const folders = ["/usr/bin", ...(process.env.PATH ?? "").split(delimiter)];
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
}

/** The system's Chromium, or undefined. Nothing is downloaded. */
export const findChromium = () => process.env.MEMTWIN_CHROMIUM || findProgram(PROGRAMS);
