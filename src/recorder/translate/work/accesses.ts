// Ranges of addresses, as the log has them for kernels, callbacks and library calls.
import { entryOf } from "../../../core/support/index.js";
import type { Entry } from "../../log/reader.js";

/** As native/recorder/access.h numbers them. */
export const ACCESS_KINDS = ["reads", "writes", "atomics", "mayRead", "mayWrite"] as const;
export type AccessKind = (typeof ACCESS_KINDS)[number];
/** Added to a kind's number in the log to mark `isUnreachable`. */
const UNREACHABLE = 8;
/** A footprint has groups of: node, kind, start, bytes, runs, pitch. */
export const GROUP_NUMBERS = 6;

export const isCertainKind = (kind: number): boolean => kind < ACCESS_KINDS.indexOf("mayRead");

export interface Access {
  readonly kind: AccessKind;
  readonly start: number;
  readonly end: number;
  /** The kernel did not run, and would have crashed here. */
  readonly isUnreachable?: boolean;
}

/** More runs than this are taken for one range, as a guess. */
export const MOST_RUNS = 2 ** 18;

export const guessOf = (kind: AccessKind): AccessKind =>
  kind === "reads" || kind === "mayRead" ? "mayRead" : "mayWrite";

export const isGuess = (kind: AccessKind): boolean => kind === guessOf(kind);

export const holds = (accesses: readonly Access[], address: number): boolean =>
  accesses.some(({ start, end }) => start <= address && address < end);

/**
 * Gives `count` copies of these accesses, each `pitch` bytes after the last. They must be of one kind, and in order.
 */
export function repeated(accesses: readonly Access[], count: number, pitch: number): readonly Access[] {
  if (count <= 1 || pitch === 0 || accesses.length === 0) return count === 0 ? [] : accesses;
  const [{ kind, start }, { end }] = [accesses[0], accesses.at(-1)!];
  const whole = { kind, start, end: end + (count - 1) * pitch };
  if (accesses.length === 1 && pitch <= end - start) return [whole];
  if (accesses.length * count > MOST_RUNS) return [accesses[0], { ...whole, kind: guessOf(kind) }];
  return Array.from({ length: count }, (_, index) =>
    accesses.map((each) => ({ kind: each.kind, start: each.start + index * pitch, end: each.end + index * pitch })),
  ).flat();
}

const accessOf = (kind: number, start: number, bytes: number): Access => ({
  kind: ACCESS_KINDS[kind % UNREACHABLE],
  start,
  end: start + bytes,
  isUnreachable: kind >= UNREACHABLE,
});

/** By the number of the graph's node, which is 0 for a plain launch. */
export function accessesByNode({ tail }: Entry): Map<number, Access[]> {
  const nodes = new Map<number, Access[]>();
  for (let at = 0; at < tail.length; at += GROUP_NUMBERS) {
    const accesses = entryOf(nodes, tail[at], () => []);
    for (let run = 0; run < tail[at + 4]; run++)
      accesses.push(accessOf(tail[at + 1], tail[at + 2] + run * tail[at + 5], tail[at + 3]));
  }
  return nodes;
}

export function accessesOfCallback({ tail }: Entry): Access[] {
  return Array.from({ length: tail.length / 3 }, (_, index) =>
    accessOf(tail[3 * index], tail[3 * index + 1], tail[3 * index + 2]),
  );
}

/** The operands that a library's function was given. */
export function accessesOfLibraryCall({ tail }: Entry): Access[] {
  return Array.from({ length: tail.length / 7 }, (_, index) => {
    const [kind, start, bytes, runs, pitch, batches, stride] = tail.slice(7 * index, 7 * index + 7);
    return repeated(repeated([accessOf(kind, start, bytes)], runs, pitch), batches, stride);
  }).flat();
}
