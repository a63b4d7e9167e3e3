// Finds what the recorder leaves in its folder: PID-TIME.calls, .touches and .places, or PID.failed.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { orElse } from "../../core/support/index.js";

const POLL_MS = 50;

export interface StartFailure {
  readonly processId: number;
  /** Empty if the recorder could not write even that. */
  readonly cause: string;
}

/** The paths of each process's logs, without their endings, in the order in which the processes started CUDA. */
export function logStems(folder: string): string[] {
  return readdirSync(folder)
    .flatMap((name) => /^\d+-\d+(?=\.calls$)/.exec(name) ?? [])
    .sort((one, other) => Number(one.split("-")[1]) - Number(other.split("-")[1]))
    .map((stem) => join(folder, stem));
}

export const processIdOf = (path: string): number => parseInt(basename(path));

/** The processes in which the recorder was loaded and could not start. */
export function startFailures(folder: string): StartFailure[] {
  return readdirSync(folder)
    .filter((name) => /^\d+\.failed$/.test(name))
    .map((name) => ({ processId: processIdOf(name), cause: readFileSync(join(folder, name), "utf8").trim() }));
}

/** The recorder keeps its log mapped. A zombie, or a later process with the same id, has no such mapping. */
function isStillWritten(stem: string): boolean {
  const maps = orElse(() => readFileSync(`/proc/${processIdOf(stem)}/maps`, "latin1"), "");
  return maps.includes(`/${basename(stem)}.calls`);
}

/** Waits for recorded processes that outlive the program. Gives the stems of those that are then still at work. */
export async function waitForWriters(folder: string, patienceMs: number): Promise<string[]> {
  const deadline = performance.now() + patienceMs;
  for (;;) {
    const stems = logStems(folder).filter(isStillWritten);
    if (stems.length === 0 || performance.now() >= deadline) return stems;
    await sleep(POLL_MS);
  }
}
