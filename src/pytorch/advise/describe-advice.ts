import { formatSize } from "../../core/support/index.js";
import { sizeBeside } from "../explain/size-beside.js";
import type { Advice } from "./advise.js";

export interface AdviceWords {
  /** The verdict comes first. */
  readonly lines: readonly string[];
  /** The assignment to paste, which the last of `lines` introduces; null if there is no setting to recommend. */
  readonly environment: string | null;
}

function holdLessLines({ options, recordedConfig, limitBytes, oomLimitBytes, lowerBoundBytes }: Advice): string[] {
  const limit = sizeBeside(limitBytes ?? 0, lowerBoundBytes);
  const someFit = options.some(({ ooms, config }) => ooms === 0 && config !== recordedConfig);
  const mayBeHigher = oomLimitBytes !== null && lowerBoundBytes <= oomLimitBytes;
  const tensors = `The run's tensors take ${sizeBeside(lowerBoundBytes, limitBytes ?? 0)} at once`;
  return [
    someFit
      ? `None of these settings surely gets past the OOM within ${limit}, on every device and however the snapshot is read.`
      : `None of these settings gets past the OOM within ${limit}.`,
    ...(mayBeHigher ? ["That limit is inferred. If yours is higher, give it as the capacity."] : []),
    lowerBoundBytes > (limitBytes ?? 0)
      ? `${tensors}: try a smaller batch, or checkpointing.`
      : `${tensors}. The replay shows what holds the rest; or try a smaller batch.`,
  ];
}

/** The verdict, in the words that `memtwin advise` prints. */
export function describeAdvice(advice: Advice): AdviceWords {
  const only = (...lines: string[]): AdviceWords => ({ lines, environment: null });
  const toPaste = (...lines: string[]): AdviceWords => ({ lines, environment: advice.environment });
  const saves = `To reserve ${formatSize(advice.savedBytes)} less, run with:`;
  switch (advice.verdict) {
    case "avoids-oom":
      return toPaste(`To get past the OOM within ${formatSize(advice.limitBytes ?? 0)}, run with:`);
    case "avoids-retries":
      return toPaste("To do without retries, each of which waits for the GPU, run with:");
    case "saves":
      return toPaste(saves);
    case "keep":
      return advice.recordedConfig === ""
        ? only("No setting beats the recorded ones, which are PyTorch's defaults.")
        : toPaste("No setting beats the recorded ones:");
    case "hold-less":
      return only(...holdLessLines(advice));
    case "unmatched":
      return only("The model does not have the OOM that was recorded, so it cannot say what gets past it.");
    case "record-sooner": {
      const lines = [
        "The OOM comes of what was built up before the trace: from a fresh start, the recorded settings get past it too.",
        "So this trace cannot show which setting would. Record from the program's start, with a higher max_entries.",
      ];
      return advice.recommendedConfig === advice.recordedConfig ? only(...lines) : toPaste(...lines, saves);
    }
  }
}
