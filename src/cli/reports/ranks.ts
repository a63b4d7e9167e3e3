import { count, formatSize, printable } from "../../core/support/index.js";
import type { DeviceSummary } from "../../pytorch/replay/every-device.js";
import type { ReplayReport } from "../../pytorch/replay/replay.js";
import { right, table } from "../table.js";
import { paint } from "../terminal.js";
import { sizeColumn } from "./replay-parts.js";

/** One file of several, in brief. */
interface ReplayedRank
  extends
    Pick<
      ReplayReport,
      "device" | "peakRequestedBytes" | "peakAllocatedBytes" | "retries" | "alternatives" | "warnings"
    >,
    Pick<DeviceSummary, "peakReservedBytes" | "ooms" | "growthBytesPerStep"> {
  readonly file: string;
}

export type Rank = ReplayedRank | { readonly file: string; readonly error: string };

const row = table("  ", sizeColumn, sizeColumn, right(7), right(6), right(6));

export function* rankLines(ranks: readonly Rank[], worstFile: string): Generator<string> {
  yield paint("bold", row("requested", "reserved", "retries", "OOMs", "device", "file"));
  for (const rank of ranks) {
    const file = printable(rank.file);
    if ("error" in rank) {
      yield row("-", "-", "-", "-", "-", `${file}  ← ${paint("red", "not replayed")}`);
      continue;
    }
    const [requested, reserved] = [rank.peakRequestedBytes, rank.peakReservedBytes].map(formatSize);
    const remarks = [
      rank.file === worstFile && "the worst",
      rank.growthBytesPerStep > 0 && `grows by ${formatSize(rank.growthBytesPerStep)} a step`,
      rank.alternatives.length > 0 && "the highest of several possible results",
      rank.file !== worstFile && rank.warnings.length > 0 && count(rank.warnings.length, "note"),
    ].filter(Boolean);
    const remark = remarks.length > 0 ? `  ← ${remarks.join(", ")}` : "";
    yield row(requested, reserved, `${rank.retries}`, `${rank.ooms}`, `${rank.device}`, `${file}${remark}`);
  }
  yield* ["", paint("bold", printable(worstFile))];
}
