import { formatSize, LimitError, watchHeapUse } from "../core/support/index.js";
import { NoHistoryError } from "../pytorch/explain/final-state.js";
import type { Snapshot } from "../pytorch/snapshot.js";
import { readSnapshot } from "../formats/snapshot/read-snapshot.js";
import { aboutFile, readChunks, statsOf } from "./files.js";
import { checkHeapRoomFor } from "./heap-guard.js";
import { finalStateLines } from "./reports/replay.js";
import { printJson, printLines, Progress } from "./terminal.js";

const CHUNK_BYTES = 2 ** 18;

/** A trace's typed arrays are outside Node's heap, so their allocation is what fails under a process memory limit. */
function nameMemoryCap(error: unknown): never {
  if (!(error instanceof RangeError && /allocation failed|WebAssembly\.Memory/i.test(error.message))) throw error;
  throw new LimitError(
    "The snapshot needs more memory than this process may have. Raise its limit, or record with a lower max_entries.",
  );
}

type Work<Result> = (snapshot: Snapshot, onProgress: (share: number) => void) => Result;

/** Reads a snapshot and works on it, with progress. */
export function readAndUse<Result>(path: string, work: Work<Result>): Promise<Result> {
  watchHeapUse(checkHeapRoomFor);
  const progress = new Progress();
  const totalBytes = path === "-" ? 0 : (statsOf(path)?.size ?? 0);
  const ofTotal = totalBytes > 0 ? ` of ${formatSize(totalBytes)}` : "";
  async function readAndWork(): Promise<Result> {
    const onProgress = (bytes: number): void => progress.update(() => `reading: ${formatSize(bytes)}${ofTotal}`);
    const snapshot = await readSnapshot(readChunks(path, new Uint8Array(CHUNK_BYTES)), { onProgress });
    return work(snapshot, (share) => progress.update(() => `replaying: ${Math.floor(100 * share)}%`));
  }
  return aboutFile(path, () => readAndWork().catch(nameMemoryCap)).finally(() => progress.finish());
}

/** As `readAndUse`, but a snapshot with no history has its final state shown before it is refused. */
export async function withSnapshot<Result>(
  path: string,
  json: boolean | undefined,
  work: Work<Result>,
): Promise<Result> {
  try {
    return await readAndUse(path, work);
  } catch (error) {
    if (error instanceof NoHistoryError && json) await printJson({ finalState: error.finalState });
    else if (error instanceof NoHistoryError) await printLines(finalStateLines(error.finalState));
    throw error;
  }
}
