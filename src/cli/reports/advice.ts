import { count, formatSize } from "../../core/support/index.js";
import type { Advice, AdviceOption } from "../../pytorch/advise/advise.js";
import { table } from "../table.js";
import { paint } from "../terminal.js";
import { settingsName, sizeColumn, warningLines } from "./replay-parts.js";

const row = table("  ", sizeColumn, sizeColumn);

/** In whole MiB, so that it can be pasted after `--capacity`. A rounded GiB could fall short. */
function exactSize(bytes: number): string {
  return `${bytes / 2 ** 20}MiB`;
}

function optionLine(option: AdviceOption, { recordedConfig }: Advice): string {
  const { config, peakReservedBytes, smallestCapacityBytes, retries, ooms } = option;
  const remarks = [
    config === recordedConfig && "as recorded",
    option.avoidsOom && "gets past the OOM",
    retries > 0 && count(retries, "retry", "retries"),
    ooms > 0 && paint("red", count(ooms, "OOM")),
  ].filter(Boolean);
  const fitsIn = smallestCapacityBytes === null ? "-" : exactSize(smallestCapacityBytes);
  const line = row(formatSize(peakReservedBytes), fitsIn, settingsName(config));
  return remarks.length > 0 ? `${line}  ← ${remarks.join(", ")}` : line;
}

function holdLess({ lowerBoundBytes }: Advice): string {
  return `Its tensors take ${formatSize(lowerBoundBytes)} at once: try a smaller batch, or checkpointing.`;
}

function* verdictLines(advice: Advice): Generator<string> {
  const [recorded, best] = [advice.recordedConfig, advice.recommendedConfig].map((config) =>
    advice.options.find((option) => option.config === config)!,
  );
  const tightest = advice.options.find((option) => option.smallestCapacityBytes === advice.smallestCapacityBytes);
  if (tightest && advice.smallestCapacityBytes !== null) {
    const bytes = advice.smallestCapacityBytes;
    const size = `${exactSize(bytes)}${bytes > 2 ** 30 ? ` (${formatSize(bytes)})` : ""}`;
    yield `The smallest capacity that the run fits in is ${size}, with ${settingsName(tightest.config)}.`;
  }
  if (advice.options[0].ooms > 0) {
    yield `None of these settings fits the run in ${formatSize(advice.capacity!)}. ${holdLess(advice)}`;
    return;
  }
  if (advice.oomLimitBytes !== null && !best.avoidsOom) {
    yield `None of these settings gets past the OOM within ${formatSize(advice.oomLimitBytes)}. ${holdLess(advice)}`;
  }
  if (best.avoidsOom && best !== recorded)
    yield `To get past the OOM within ${formatSize(advice.oomLimitBytes!)}, run with:`;
  else if (best === recorded) yield "No setting beats the recorded ones:";
  else if (recorded.ooms > 0) yield "To get past the OOM, run with:";
  else yield `To reserve ${formatSize(recorded.peakReservedBytes - best.peakReservedBytes)} less, run with:`;
  yield `  ${paint("bold", advice.environment)}`;
}

export function* adviceLines(advice: Advice): Generator<string> {
  const aside = (bytes: number, text: string): string => paint("dim", row(formatSize(bytes), "", text));
  yield paint("bold", row("peak reserved", "fits in", "settings").trimStart());
  yield aside(advice.lowerBoundBytes, "the lower bound: peak live bytes");
  if (advice.arenaBytes !== null) yield aside(advice.arenaBytes, "one best-fit arena, for comparison");
  for (const option of advice.options) yield optionLine(option, advice);
  yield "";
  yield* verdictLines(advice);
  yield* warningLines(advice.warnings);
}
