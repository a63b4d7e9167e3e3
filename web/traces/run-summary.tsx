import { formatSize, type OomReport } from "memtwin";
import type { VNode } from "preact";
import { Notice } from "../ui/notice.js";
import { grouped, plural } from "../ui/numbers.js";
import { Figure } from "../ui/parts.js";
import { Warnings } from "../ui/warnings.js";
import type { Run } from "./use-run.js";

function change(bytes: number, recordedBytes: number): string {
  if (bytes === recordedBytes) return "as recorded";
  return `${formatSize(Math.abs(bytes - recordedBytes))} ${bytes < recordedBytes ? "less" : "more"}`;
}

/** A what-if's figures are set against those of its `recording`. */
export function RunFigures({ run, recording }: { run: Run; recording?: Run }): VNode {
  const { peaks, ooms, report } = run;
  // A request that fails holds no memory, which must not read as a saving.
  const failsMore = recording && ooms.some(({ event }) => !recording.ooms.some((oom) => oom.event === event));
  const detailOf = (name: keyof Run["peaks"]): string => {
    if (!recording) return plural(peaks[name].bytes, "byte");
    return failsMore ? "cut short by OOM" : change(peaks[name].bytes, recording.peaks[name].bytes);
  };
  return (
    <dl class="figures compact">
      {(["requested", "allocated", "reserved"] as const).map((name) => (
        <Figure label={`Peak ${name}`} value={formatSize(peaks[name].bytes)} detail={detailOf(name)} />
      ))}
      <Figure
        label="OOMs"
        value={grouped(ooms.length)}
        detail={`${grouped(report.retries)} ${report.retries === 1 ? "retry" : "retries"}`}
      />
    </dl>
  );
}

function OomNotice({ oom }: { oom: OomReport }): VNode {
  const { event, bytes, site, cause, reservedBytes, breakdown, largestFreeBlockBytes } = oom;
  return (
    <Notice tone="warn">
      <b>Out of memory at event {grouped(event)},</b> asking for {formatSize(bytes)}
      {site && (
        <>
          {" "}
          in <code>{site}</code>
        </>
      )}
      .{" "}
      {cause === "full"
        ? `Tensors held ${formatSize(breakdown.inUseBytes)}, so no allocator could have served it.`
        : `Tensors held ${formatSize(breakdown.inUseBytes)} of the ${formatSize(reservedBytes)} reserved, but the largest free block was ${formatSize(largestFreeBlockBytes)}.`}
    </Notice>
  );
}

/** The first OOM, and the warnings that the `recording` does not already show. */
export function RunNotices({ run, recording }: { run: Run; recording?: Run }): VNode {
  const messagesOf = (each?: Run): string[] => each?.report.warnings.map(({ message }) => message) ?? [];
  const [oom] = run.report.oomReports;
  return (
    <div class="stack caveats">
      {oom && <OomNotice oom={oom} />}
      <Warnings tone="info" messages={messagesOf(run).filter((message) => !messagesOf(recording).includes(message))} />
    </div>
  );
}
