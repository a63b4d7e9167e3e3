import { formatAddress } from "../../core/support/hex.js";
import { count, formatSize } from "../../core/support/index.js";
import { howToSeeSites } from "../../pytorch/devices.js";
import { describeOom } from "../../pytorch/explain/describe-oom.js";
import type { FinalState } from "../../pytorch/explain/final-state.js";
import type { ReservedBreakdown } from "../../pytorch/explain/losses.js";
import type { OomReport } from "../../pytorch/explain/out-of-memory.js";
import type { SiteTotal } from "../../pytorch/explain/sites.js";
import type { ReplayWarning } from "../../pytorch/explain/warnings.js";
import type { ReplayReport } from "../../pytorch/replay/replay.js";
import { left, table } from "../table.js";
import { paint } from "../terminal.js";
import { settingsName, shareLines, siteName, sizeColumn, totalLine, warningLines } from "./replay-parts.js";
import { trainingLines } from "./training.js";

const SITES_SHOWN = 10;
const SEGMENTS_SHOWN = 5;
const PINS_SHOWN = 3;
const PARTS: Record<keyof ReservedBreakdown, string> = {
  inUseBytes: "in use by tensors",
  roundingBytes: "rounding",
  splitRemainderBytes: "split remainders, in segments that are partly in use",
  cachedSegmentBytes: "cached segments, idle",
  otherStreamBytes: "free, but kept for other streams",
  pendingFreeBytes: "freed, but still waiting for other streams",
  privatePoolBytes: "free, but kept for graphs and other private pools",
};

const siteRow = table("  ", sizeColumn, left(13));
const pinRow = table("    ", sizeColumn);

function* siteLines(sites: readonly SiteTotal[], fromProfiler = false): Generator<string> {
  for (const { site, blocks, requestedBytes } of sites.slice(0, SITES_SHOWN)) {
    yield siteRow(formatSize(requestedBytes), count(blocks, "block"), siteName(site));
  }
  const rest = sites.slice(SITES_SHOWN);
  const restBytes = rest.reduce((total, { requestedBytes }) => total + requestedBytes, 0);
  if (sites.length === 1 && sites[0].site === null) yield `  ${howToSeeSites(fromProfiler)}`;
  if (rest.length > 0) yield siteRow(formatSize(restBytes), `from ${count(rest.length, "other site")}; --json has all`);
}

function* oomLines(oom: OomReport): Generator<string> {
  const when = oom.event < 0 ? "before the first event" : `at event ${oom.event}`;
  yield "";
  yield `${paint("red", "out of memory")} ${when}: a request for ${formatSize(oom.bytes)}${oom.site ? ` from ${siteName(oom.site)}` : ""}`;
  for (const line of describeOom(oom)) yield `  ${line}`;
  if (oom.cause !== "full") yield oom.cause === "unknown" ? "  See --capacity." : "  Try memtwin advise.";
  yield* shareLines(oom.breakdown, PARTS);
  if (oom.pinnedSegmentCount === 0) return;
  yield `  Live blocks pinned ${count(oom.pinnedSegmentCount, "partly free segment")}. The emptiest:`;
  for (const { address, bytes, freeBytes, blockCount, blocks } of oom.pinnedSegments.slice(0, SEGMENTS_SHOWN)) {
    yield `    ${formatAddress(address)}: ${formatSize(freeBytes)} free of ${formatSize(bytes)}, pinned by ${count(blockCount, "block")}`;
    for (const { bytes, event, site } of blocks.slice(0, PINS_SHOWN)) {
      const since = event < 0 ? "from before the trace" : `from event ${event}`;
      yield pinRow(formatSize(bytes), since, site ? siteName(site) : "").trimEnd();
    }
  }
}

function* openingLines(report: ReplayReport): Generator<string> {
  const { capacity, recorded } = report;
  const limit = capacity === null ? "no limit" : `a limit of ${formatSize(capacity)}`;
  const conditions = `settings ${settingsName(report.config)}, ${limit}, PyTorch ${report.torch}`;
  const matches = `${recorded.matchedPlacements.toLocaleString("en-US")} of ${count(report.allocations, "placement")}`;
  const troubles = `${count(report.retries, "retry", "retries")}, ${count(report.ooms, "OOM")}`;
  if (!report.whatIf) {
    yield `device ${report.device}: ${count(report.events, "event")}, ${conditions}`;
    yield `${matches} match the recording; ${troubles}${recorded.ooms === report.ooms ? "" : ` in the model, and ${recorded.ooms} in the recording`}`;
    return;
  }
  yield `What if device ${report.device} ran with ${conditions}?`;
  const result = report.ooms > 0 ? "run out of memory" : `reserve ${formatSize(report.peakReservedBytes)}`;
  yield `It would ${result}: ${troubles}. The recording, with settings ${settingsName(recorded.config)}, reserved ${formatSize(recorded.peakReservedBytes)} and had ${count(recorded.ooms, "OOM")}.`;
  yield `The model is checked on that recording, where it gets ${matches} right.`;
}

function* deviceLines({ device: shown, devices }: ReplayReport): Generator<string> {
  if (devices.length < 2) return;
  yield* ["", paint("bold", "Peak reserved on each device")];
  for (const { device, events, peakReservedBytes, ooms, growthBytesPerStep } of devices) {
    const remarks = [
      ooms > 0 && paint("red", count(ooms, "OOM")),
      growthBytesPerStep > 0 && `grows by ${formatSize(growthBytesPerStep)} a step`,
      events === 0 && "at the end; it has no history",
      device === shown && "shown here",
    ];
    yield siteRow(formatSize(peakReservedBytes), `device ${device}`, remarks.filter(Boolean).join(", ")).trimEnd();
  }
}

export function* replayLines(report: ReplayReport): Generator<string> {
  yield* openingLines(report);
  // Warnings that another result is equally possible come first, since they qualify all that follows.
  const isAnother = ({ kind }: ReplayWarning): boolean => kind.startsWith("ambiguous");
  yield* warningLines(report.warnings.filter(isAnother));
  yield* deviceLines(report);
  yield* ["", `${paint("bold", "Peaks")}${report.ooms > 0 ? ", without the requests that failed" : ""}`];
  const peaks = {
    requested: report.peakRequestedBytes,
    allocated: report.peakAllocatedBytes,
    reserved: report.peakReservedBytes,
  };
  for (const [name, bytes] of Object.entries(peaks)) {
    const isUnknown = report.unknownPeaks.some((peak) => peak === name);
    yield `${totalLine(name, bytes)}${isUnknown ? `  ← ${paint("yellow", "not known")}: see the note` : ""}`;
  }
  yield* ["", paint("bold", "Reserved bytes at their peak"), ...shareLines(report.reservedAtPeak, PARTS)];
  const fromProfiler = report.warnings.some(({ kind }) => kind === "profiler");
  yield* ["", paint("bold", "Live at the peak of requested bytes"), ...siteLines(report.liveAtPeak, fromProfiler)];
  yield* trainingLines(report);
  // Later OOMs mostly follow from the first, and a real program would not have reached them.
  const [first, ...later] = report.oomReports;
  if (first) yield* oomLines(first);
  if (later.length > 0)
    yield `  The next OOMs, at events ${later.map((oom) => oom.event).join(", ")}, are explained in --json.`;
  yield* warningLines(report.warnings.filter((warning) => !isAnother(warning)));
}

export function* finalStateLines(state: FinalState): Generator<string> {
  yield paint(
    "bold",
    `Final state of device ${state.device}: ${count(state.blocks, "block")} in ${count(state.segments, "segment")}`,
  );
  yield* [totalLine("requested", state.requestedBytes), totalLine("allocated", state.allocatedBytes)];
  yield* [totalLine("reserved", state.reservedBytes), totalLine("idle", state.cachedSegmentBytes)];
  if (state.live.length > 0) yield* ["", paint("bold", "Live"), ...siteLines(state.live)];
}
