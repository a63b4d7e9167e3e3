import {
  checkOptions,
  describeValue,
  formatSize,
  InputError,
  LimitError,
  requireWhole,
} from "../../core/support/index.js";
import { questionOf } from "../replay/question.js";
import type { BatchOptions } from "./batches/predict.js";
import { MOST_BYTES } from "./batches/trials.js";

export interface CompareOptions extends BatchOptions {
  /** The batches of A and of B. With them, another batch is predicted. */
  batches?: readonly [number, number];
}

const NEED_BATCHES = ["to", "capacity", "config", "torch"] as const;

/** `nameOf` spells an option as the caller does, such as `--to`. */
export function checkCompareOptions(options: CompareOptions, nameOf: (option: string) => string): void {
  checkOptions("compareSnapshots", options, ["batches", ...NEED_BATCHES, "device", "onProgress"]);
  const { batches, to, capacity, config, torch, device } = options;
  if (device !== undefined) requireWhole(nameOf("device"), device);
  if (batches === undefined) {
    const stray = NEED_BATCHES.find((option) => options[option] !== undefined);
    if (stray)
      throw new InputError(`${nameOf(stray)} goes with ${nameOf("batches")}, which gives the batch of each run.`);
    return;
  }
  if (!Array.isArray(batches) || batches.length !== 2) {
    throw new InputError(
      `${nameOf("batches")} takes two numbers, the batch of each run, not ${describeValue(batches)}.`,
    );
  }
  for (const batch of batches) requireWhole("A batch", batch, 1);
  if (batches[0] === batches[1]) {
    throw new InputError(`Both batches are ${batches[0]}. A prediction needs runs at two different batches.`);
  }
  if (to !== undefined) requireWhole(nameOf("to"), to, 1);
  questionOf({ config, torch });
  if (capacity === undefined) return;
  requireWhole(nameOf("capacity"), capacity);
  if (capacity > MOST_BYTES)
    throw new LimitError(`${nameOf("capacity")} is over the limit of ${formatSize(MOST_BYTES)}.`);
}
