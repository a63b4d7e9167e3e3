import type { ReplayWarning } from "memtwin";
import { grouped } from "../../ui/numbers.js";

/** The table of devices says these. */
const IN_TABLE = new Set<ReplayWarning["kind"]>(["other-devices", "other-growth"]);

const isAmbiguity = ({ kind }: ReplayWarning): number => Number(kind.startsWith("ambiguous"));

/** The notes that are not among those `shown` already. One that gives another possible answer comes first. */
export function notesOf(warnings: readonly ReplayWarning[], shown: readonly ReplayWarning[] = []): string[] {
  return warnings
    .filter(({ kind, message }) => !IN_TABLE.has(kind) && !shown.some((other) => other.message === message))
    .sort((one, other) => isAmbiguity(other) - isAmbiguity(one))
    .map(({ message }) => message);
}

export const retryCount = (retries: number): string => `${grouped(retries)} ${retries === 1 ? "retry" : "retries"}`;
