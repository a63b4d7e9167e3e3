import type { AllocatorOptions, AllocatorPolicy } from "memtwin/testing";
import { wholeNumber } from "../ui/numbers.js";
import { typedSize } from "../worker/typed-size.js";

export const DEFAULT_RUNS = 500;
export const POLICIES = ["best-fit", "best-fit-any-tie", "first-fit", "any-fit"] satisfies AllocatorPolicy[];

// The rarer options go by the library's own names, since its advice names them so. Each has its default, in words.
export const SIZE_OPTIONS = {
  capacity: "a range",
  minCapacity: "256",
  maxCapacity: "16GiB",
  minBytes: "1",
  maxBytes: "2 × heap",
  maxAlign: "4096",
};
export const COUNT_OPTIONS = { maxOps: "150000", maxLiveBlocks: "10000", maxBatch: "64", streams: "3" };
export const SWITCHES = ["recovery", "freeOnAnyStream"] as const;

export type RareOption = keyof typeof SIZE_OPTIONS | keyof typeof COUNT_OPTIONS;

/** As they were typed. Empty is the default. */
export interface TypedOptions extends Partial<Record<RareOption, string>>, Record<(typeof SWITCHES)[number], boolean> {
  readonly seed: string;
  readonly runs: string;
  readonly align: string;
  readonly policy: string;
}

export const FIRST_OPTIONS: TypedOptions = {
  seed: "1",
  runs: String(DEFAULT_RUNS),
  align: "4",
  policy: "",
  recovery: true,
  freeOnAnyStream: true,
};

export async function optionsOf(typed: TypedOptions): Promise<AllocatorOptions & { runs: number }> {
  const rare: Partial<Record<RareOption, number>> = {};
  for (const name of Object.keys({ ...SIZE_OPTIONS, ...COUNT_OPTIONS }) as RareOption[]) {
    rare[name] = await (name in SIZE_OPTIONS ? typedSize : wholeNumber)(name, typed[name] ?? "");
  }
  return {
    ...rare,
    seed: wholeNumber("Seed", typed.seed),
    runs: wholeNumber("Runs", typed.runs) ?? DEFAULT_RUNS,
    align: await typedSize("Align", typed.align),
    policy: POLICIES.find((policy) => policy === typed.policy),
    // Left out unless they are off, so that the test to paste stays short.
    recovery: typed.recovery ? undefined : false,
    freeOnAnyStream: typed.freeOnAnyStream ? undefined : false,
  };
}
