// Checks each process's logs, and saves its plan.
import { join } from "node:path";
import { InputError } from "../../core/support/index.js";
import { processIdOf } from "../../recorder/launch/index.js";
import { checkLog, type LogReport } from "../../recorder/translate/check-log.js";
import { checkHeapRoom } from "../heap-guard.js";
import { Progress } from "../terminal.js";
import { planPathFor, PlanWriter } from "./plan-files.js";

/** With this many ops between checks, the heap is checked about as often as when a plan is read from a file. */
const OPS_BETWEEN_LOOKS = 512;

export interface CheckedLog {
  readonly processId: number;
  /** Undefined if the log could not be checked. */
  readonly report?: LogReport;
  /** Where its plan was saved. */
  readonly plan?: string;
  /** Why it has no report, or no plan. */
  readonly error?: string;
}

interface Options {
  readonly leaks?: boolean;
  readonly out?: string;
}

async function checkOne(
  stem: string,
  leaks: boolean | undefined,
  writer: PlanWriter | undefined,
  onShare: (share: number) => void,
): Promise<CheckedLog> {
  const processId = processIdOf(stem);
  let report: LogReport | undefined;
  let ops = 0;
  try {
    report = checkLog(stem, {
      leaks,
      onHeader: (header) => writer?.addHeader(header),
      onOp(op) {
        if (++ops % OPS_BETWEEN_LOOKS === 0) checkHeapRoom();
        writer?.addOp(op);
      },
      onProgress(share) {
        checkHeapRoom();
        onShare(share);
      },
    });
    if (!writer || report.calls === 0) return { processId, report };
    await writer.save();
    return { processId, report, plan: writer.path };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { processId, report, error: error.message };
  } finally {
    writer?.close();
  }
}

/** A log that cannot be checked does not stop the others from being checked. */
export async function checkLogs(stems: readonly string[], { leaks, out }: Options): Promise<CheckedLog[]> {
  const progress = new Progress();
  const logs: CheckedLog[] = [];
  try {
    for (const [index, stem] of stems.entries()) {
      const taken = logs.flatMap(({ plan }) => plan ?? []);
      const path = out && planPathFor(out, processIdOf(stem), taken);
      const writer = path ? new PlanWriter(path, join(stem, "../plan.jsonl")) : undefined;
      const which = stems.length > 1 ? `process ${index + 1} of ${stems.length}` : "the program's calls";
      const onShare = (share: number): void =>
        progress.update(() => `memtwin: checking ${which}: ${Math.floor(100 * share)}%`);
      logs.push(await checkOne(stem, leaks, writer, onShare));
    }
  } finally {
    progress.finish();
  }
  return logs;
}
