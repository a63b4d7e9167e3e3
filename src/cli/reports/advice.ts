import { count, formatSize } from "../../core/support/index.js";
import type { Advice, AdviceOption } from "../../pytorch/advise/advise.js";
import { describeAdvice } from "../../pytorch/advise/describe-advice.js";
import { sizeBeside } from "../../pytorch/explain/size-beside.js";
import { table } from "../table.js";
import { paint } from "../terminal.js";
import { settingsName, sizeColumn, warningLines } from "./replay-parts.js";

type Figures = Pick<AdviceOption, "peakReservedBytes" | "retries" | "ooms">;

const row = table("  ", sizeColumn, sizeColumn);

/** In whole MiB, so that it can be pasted after `--capacity`. A rounded GiB could fall short. */
function exactSize(bytes: number): string {
  return `${bytes / 2 ** 20}MiB`;
}

function troubles({ retries, ooms }: Figures): string[] {
  return [
    ...(retries > 0 ? [count(retries, "retry", "retries")] : []),
    ...(ooms > 0 ? [paint("red", count(ooms, "OOM"))] : []),
  ];
}

function remarked(line: string, remarks: readonly (string | false | null)[]): string {
  return remarks.some(Boolean) ? `${line}  ← ${remarks.filter(Boolean).join(", ")}` : line;
}

function* optionLines(option: AdviceOption, advice: Advice): Generator<string> {
  const { config, peakReservedBytes, smallestCapacityBytes } = option;
  const fitsIn = smallestCapacityBytes === null ? "-" : exactSize(smallestCapacityBytes);
  const recordedBytes = advice.recordedPeakReservedBytes;
  yield remarked(row(formatSize(peakReservedBytes), fitsIn, settingsName(config)), [
    config === advice.recordedConfig &&
      (peakReservedBytes === recordedBytes
        ? "as recorded"
        : `the recorded settings (the recording reserved ${sizeBeside(recordedBytes, peakReservedBytes)})`),
    option.avoidsOom && "gets past the OOM",
    ...troubles(option),
  ]);
  for (const other of option.alternatives) {
    if (other.peakReservedBytes === peakReservedBytes && Math.sign(other.ooms) === Math.sign(option.ooms)) continue;
    yield paint(
      "dim",
      remarked(row(formatSize(other.peakReservedBytes), "", `  if ${other.assumption}`), troubles(other)),
    );
  }
}

export function* adviceLines(advice: Advice): Generator<string> {
  const { limitBytes, freshStart, smallestCapacityBytes } = advice;
  const aside = (bytes: number, text: string): string => paint("dim", row(formatSize(bytes), "", text));
  yield `device ${advice.device}, PyTorch ${advice.torch}, ${limitBytes === null ? "no limit" : `a limit of ${formatSize(limitBytes)}`}`;
  yield "";
  yield paint("bold", row("peak reserved", "fits in", "settings").trimStart());
  yield aside(advice.lowerBoundBytes, "the lower bound: peak live bytes");
  if (advice.arenaBytes !== null) yield aside(advice.arenaBytes, "one best-fit arena, for comparison");
  if (freshStart) {
    const text = "the recorded settings from a fresh start, as the others have (replay --fresh)";
    yield aside(freshStart.peakReservedBytes, remarked(text, troubles(freshStart)));
  }
  for (const option of advice.options) yield* optionLines(option, advice);
  yield "";
  const tightest = advice.options.find((option) => option.smallestCapacityBytes === smallestCapacityBytes);
  if (tightest && smallestCapacityBytes !== null) {
    const rounded = smallestCapacityBytes > 2 ** 30 ? ` (${formatSize(smallestCapacityBytes)})` : "";
    yield `The smallest capacity that the run fits in is ${exactSize(smallestCapacityBytes)}${rounded}, with ${settingsName(tightest.config)}.`;
  }
  const { lines, environment } = describeAdvice(advice);
  yield* lines;
  if (environment !== null) yield `  ${paint("bold", environment)}`;
  yield* warningLines(advice.warnings);
}
