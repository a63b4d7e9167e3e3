import { count, formatSize, printable } from "../../core/support/index.js";
import type { ReplayReport } from "../../pytorch/replay/replay.js";
import { right, table } from "../table.js";
import { paint } from "../terminal.js";
import { sizeColumn } from "./replay-parts.js";

/** One file of several, in brief. Its reserved peak and its OOMs are the highest among its devices. */
export type Rank = { readonly file: string } & (
  | (Pick<
      ReplayReport,
      "device" | "peakRequestedBytes" | "peakAllocatedBytes" | "peakReservedBytes" | "retries" | "ooms"
    > & { readonly warnings: ReplayReport["warnings"] })
  | { readonly error: string }
);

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
    const notes = rank.warnings.length > 0 ? `  (${count(rank.warnings.length, "note")})` : "";
    const remark = rank.file === worstFile ? "  ← the worst" : notes;
    yield row(requested, reserved, `${rank.retries}`, `${rank.ooms}`, `${rank.device}`, `${file}${remark}`);
  }
  yield* ["", paint("bold", printable(worstFile))];
}
