import type { AdviceOption } from "./option.js";

/**
 * - `avoids-oom`, `avoids-retries`, `saves`: what the recommended settings gain.
 * - `keep`: no setting improves on the recorded ones.
 * - `hold-less`: no setting avoids the OOM.
 * - `record-sooner`: the OOM is caused by what happened before the trace, so the trace cannot show what would help.
 * - `unmatched`: the model does not reproduce the recorded OOM, so it cannot show what would help.
 */
export type AdviceVerdict =
  "avoids-oom" | "avoids-retries" | "saves" | "keep" | "hold-less" | "record-sooner" | "unmatched";

export interface Recommendation {
  readonly verdict: AdviceVerdict;
  readonly option: AdviceOption;
  readonly savedBytes: number;
}

/** The recorded settings under the same conditions as the others. */
export type Reference = Pick<AdviceOption, "peakReservedBytes" | "retries" | "ooms">;

const readingsOf = (option: AdviceOption): Reference[] => [option, ...option.alternatives];

export const roomNeeded = (option: AdviceOption): number => option.smallestCapacityBytes ?? Number.MAX_SAFE_INTEGER;

/**
 * `ranked` has the best first. An option must hold under every reading of the snapshot, and be `usable`, which is slow
 * to check.
 */
export function recommend(
  ranked: readonly AdviceOption[],
  recorded: AdviceOption,
  reference: Reference,
  usable: (option: AdviceOption) => boolean,
): Recommendation {
  const others = ranked.filter((option) => option !== recorded && readingsOf(option).every(({ ooms }) => ooms === 0));
  const result = (
    verdict: AdviceVerdict,
    option: AdviceOption | undefined,
    otherwise: AdviceVerdict,
  ): Recommendation => {
    if (!option) return { verdict: otherwise, option: recorded, savedBytes: 0 };
    // The peak of a run that ran out of memory is not what it needed.
    const savedBytes =
      reference.ooms > 0
        ? 0
        : Math.min(reference.peakReservedBytes, recorded.peakReservedBytes) - option.peakReservedBytes;
    return { verdict, option, savedBytes: Math.max(0, savedBytes) };
  };
  const roomy = others.filter((option) => !option.meetsLimit);
  if (reference.ooms > 0) {
    const tight = others
      .filter((option) => option.meetsLimit)
      .sort((one, other) => roomNeeded(one) - roomNeeded(other));
    return result("avoids-oom", [...roomy, ...tight].find(usable), "hold-less");
  }
  const mostBytes = Math.min(reference.peakReservedBytes, recorded.peakReservedBytes);
  const saves = (option: AdviceOption): boolean =>
    readingsOf(option).every((each) => each.peakReservedBytes < mostBytes);
  const saving = roomy.filter(saves).find(usable);
  if (recorded.ooms > 0) return result("record-sooner", saving, "record-sooner");
  if (saving || reference.retries === 0 || recorded.retries === 0) return result("saves", saving, "keep");
  return result("avoids-retries", roomy.find(usable), "keep");
}
