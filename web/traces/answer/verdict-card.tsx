import { formatSize, type OomReport } from "memtwin";
import type { VNode } from "preact";
import { plural } from "../../ui/numbers.js";
import { Card } from "../../ui/parts.js";
import { Warnings } from "../../ui/warnings.js";
import type { Stage } from "../stage.js";
import type { Run } from "../use-run.js";
import { DeviceTable } from "./devices.js";
import { GrowthSummary } from "./growth.js";
import { type MarkedOom, OomExplanation, OomStepper } from "./marked-oom.js";
import { notesOf } from "./notes.js";

function titleOf({ ooms, report, summaries }: Run): string {
  if (ooms.length > 0) return `The run ran out of memory${ooms.length > 1 ? ` ${plural(ooms.length, "time")}` : ""}`;
  const failed = summaries.filter((each) => each.ooms > 0 && each.device !== report.device);
  if (failed.length > 0) return `No OOM here, but ${failed.map(({ device }) => `cuda:${device}`).join(", ")} ran out`;
  return report.growthVerdict === "growing" ? "No OOM, but memory grows" : "The run had no OOM";
}

function PeakSummary({ run: { peaks, report } }: { run: Run }): VNode {
  const sizeOf = (peak: keyof Run["peaks"]): string =>
    `${report.unknownPeaks.includes(peak) ? "perhaps " : ""}${formatSize(peaks[peak].bytes)}`;
  const growthBytes = report.growth.reduce((sum, { bytesPerStep }) => sum + bytesPerStep, 0);
  const reserved = `It reserved ${sizeOf("reserved")} at its peak.`;
  return (
    <p class="cause">
      <b>{growthBytes > 0 ? `It grows by ${formatSize(growthBytes)} a step.` : reserved}</b>
      {growthBytes > 0 && reserved} The peak of requested bytes was {sizeOf("requested")}.
    </p>
  );
}

/** What kept free memory from going back to the driver. */
function Pins({ oom: { cause, pinnedSegmentCount, pinnedSegments } }: { oom: OomReport }): VNode | null {
  if (cause === "full" || pinnedSegmentCount === 0) return null;
  const [{ bytes, freeBytes, blockCount, blocks }] = pinnedSegments;
  return (
    <p class="muted pins">
      Live blocks pinned {plural(pinnedSegmentCount, "partly free segment")}. The emptiest had {formatSize(freeBytes)}{" "}
      free of {formatSize(bytes)}, pinned by {plural(blockCount, "block")}
      {blocks[0].site && (
        <>
          {blockCount > 1 && ", the largest"} from <code>{blocks[0].site}</code>
        </>
      )}
      .
    </p>
  );
}

/** What `memtwin replay` concludes about the recording. */
export function VerdictCard(props: {
  run: Run;
  oom: MarkedOom | undefined;
  stage: Stage;
  onDevice: (device: number) => void;
  /** Scrolls to the plots, which are below the fold. */
  showPlots: () => void;
}): VNode {
  const { run, oom, stage, onDevice, showPlots } = props;
  const setSite = (site: string | undefined): void => {
    stage.setSite(site);
    if (site !== undefined) showPlots();
  };
  const { report, summaries } = run;
  const isTroubled = summaries.some(({ ooms }) => ooms > 0) || report.growthVerdict === "growing";
  return (
    <Card
      title={titleOf(run)}
      class={`run-verdict ${isTroubled ? "troubled" : ""}`}
      tools={oom && <OomStepper oom={oom} onShow={showPlots} />}
    >
      <div class="body stack">
        <div aria-live="polite">{oom ? <OomExplanation oom={oom.report} /> : <PeakSummary run={run} />}</div>
        {oom && <Pins oom={oom.report} />}
        <DeviceTable summaries={summaries} shown={report.device} onDevice={onDevice} />
        <GrowthSummary report={report} stage={{ ...stage, setSite }} />
        <Warnings tone="info" messages={notesOf(report.warnings)} />
      </div>
    </Card>
  );
}
