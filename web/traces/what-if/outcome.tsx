import { formatSize, type ReplayWarning } from "memtwin";
import type { VNode } from "preact";
import { Notice } from "../../ui/notice.js";
import { grouped, plural } from "../../ui/numbers.js";
import { runsOutText } from "../answer/growth.js";
import { retryCount } from "../answer/notes.js";
import type { Run } from "../use-run.js";

interface Judgement {
  readonly tone: "good" | "info" | "warn";
  readonly headline: string;
  readonly detail: string;
}

export function changeOf(bytes: number, recordedBytes: number): string {
  if (bytes === recordedBytes) return "as recorded";
  return `${formatSize(Math.abs(bytes - recordedBytes))} ${bytes < recordedBytes ? "less" : "more"}`;
}

const hasNote = ({ report }: Run, kind: ReplayWarning["kind"]): boolean =>
  report.warnings.some((note) => note.kind === kind);

/** Why a what-if's peak cannot be set against the recording's, if it cannot: a lower one would be no saving. */
export function whyIncomparable(run: Run, recording: Run, peak: keyof Run["peaks"]): string | undefined {
  if (run.ooms.length > 0) return "without what failed";
  if (peak !== "reserved") return undefined;
  if (run.report.unknownPeaks.includes(peak)) return "though the file does not give that peak";
  if (hasNote(run, "fresh-start")) return "from a fresh start";
  const isLower = run.peaks.reserved.bytes < recording.peaks.reserved.bytes;
  return isLower && run.report.retries > 0 ? "after emptying its cache to fit" : undefined;
}

function judgeOoms(run: Run, recording: Run): Judgement {
  const [ooms, recorded] = [run.ooms.length, recording.ooms.length];
  if (ooms === 0) {
    const headline = `It gets past ${recorded === 1 ? "the OOM" : `all ${grouped(recorded)} OOMs`}.`;
    return { tone: "good", headline, detail: `It would reserve ${formatSize(run.peaks.reserved.bytes)}.` };
  }
  const counts = `${plural(ooms, "OOM")}, where the recording had ${recorded === 0 ? "none" : grouped(recorded)}.`;
  if (ooms > recorded) return { tone: "warn", headline: `Worse: ${counts}`, detail: "" };
  // Most programs stop at their first OOM, so a lower count is no gain if that one comes sooner.
  if (run.ooms[0].event < recording.ooms[0].event) {
    return { tone: "warn", headline: "It would run out of memory sooner.", detail: `It has ${counts}` };
  }
  if (ooms < recorded) return { tone: "good", headline: `Better: ${counts}`, detail: "It does not get past them all." };
  return { tone: "info", headline: `It would run out of memory as often: ${plural(ooms, "OOM")}.`, detail: "" };
}

function judge(run: Run, recording: Run): Judgement {
  if (run.ooms.length + recording.ooms.length > 0) return judgeOoms(run, recording);
  const [bytes, recordedBytes] = [run, recording].map(({ peaks }) => peaks.reserved.bytes);
  const why = whyIncomparable(run, recording, "reserved");
  const { retries } = run.report;
  return {
    tone: why || bytes === recordedBytes ? "info" : bytes < recordedBytes ? "good" : "warn",
    headline: `It would reserve ${formatSize(bytes)}, ${why ?? changeOf(bytes, recordedBytes)}.`,
    detail:
      retries === 0
        ? "It has no OOM."
        : `It has no OOM, but ${retryCount(retries)}: at the limit, PyTorch waits for the GPU and frees its cache, which costs time.`,
  };
}

/** Whether a what-if is a gain or a loss. */
export function Outcome({ run, recording }: { run: Run; recording: Run }): VNode {
  const { report, summaries } = run;
  const { tone, headline, detail } = judge(run, recording);
  const objections = [
    ...summaries
      .filter(({ device, ooms }) => device !== report.device && ooms > 0)
      .map(({ device }) => `On cuda:${device} it runs out of memory.`),
    ...report.alternatives
      .filter(({ ooms }) => ooms > report.ooms)
      .map(({ assumption, ooms }) => `It has ${plural(ooms, "OOM")} if ${assumption}.`),
  ];
  const { matchedPlacements } = report.recorded;
  const doubts = [
    hasNote(run, "fresh-start") &&
      run.ooms.length < recording.ooms.length &&
      "The fresh start alone may be the reason.",
    matchedPlacements < report.allocations && "This is an estimate: the model does not match the whole recording.",
  ].filter(Boolean);
  const ownTone = tone === "good" && doubts.length > 0 ? "info" : tone;
  return (
    <div class="outcome">
      <Notice tone={objections.length > 0 ? "warn" : ownTone}>
        <b>{headline}</b> {[detail, ...objections, ...doubts, runsOutText(report)].filter(Boolean).join(" ")}
      </Notice>
    </div>
  );
}
