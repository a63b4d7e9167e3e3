import { FINDING_KINDS, type FindingKind } from "../../core/simulator/index.js";
import { checkOptions, count, formatSize, parseSize, requireChoice, requireWhole } from "../../core/support/index.js";
import { listed } from "./listing.js";
import { type Shown, subjectOf } from "./subject.js";

export interface FindingDetails {
  readonly line?: number;
  readonly relatedLines?: readonly number[];
  /** A part of the message, or a pattern for it. */
  readonly message?: string | RegExp;
}

export interface PeakOptions {
  /** `device` (the default) is device, async and managed memory; `host` is the rest. */
  readonly memory?: "device" | "host";
}

/** Each matcher takes a plan's text or ops, a report, a device, or the result of `injectAllocationFailures`. */
export interface MemtwinMatchers<Result = void> {
  /** Leaks do not count, unless they are in a report that was made with `leaks: true`. */
  toHaveNoFindings(): Result;
  toHaveFinding(kind: FindingKind, details?: FindingDetails): Result;
  toHaveNoLeaks(): Result;
  /** The most memory held at once is strictly less than `limit`: bytes, or a size such as "24GiB". */
  toPeakUnder(limit: number | string, options?: PeakOptions): Result;
}

export interface MatcherResult {
  readonly pass: boolean;
  message(): string;
}

function expectNone(items: readonly Shown[], noun: string): MatcherResult {
  const pass = items.length === 0;
  return {
    pass,
    message: () => (pass ? `Expected a ${noun}, but there is none.` : `Expected no ${noun}s, but got:${listed(items)}`),
  };
}

function matches({ finding, text }: Shown, kind: FindingKind, details: FindingDetails): boolean {
  const { line, relatedLines, message } = details;
  if (!finding) {
    if ([line, relatedLines, message].every((detail) => detail === undefined)) return true;
    throw new TypeError(text);
  }
  return (
    finding.kind === kind &&
    (line === undefined || finding.line === line) &&
    (relatedLines === undefined || finding.relatedLines.join() === relatedLines.join()) &&
    (message instanceof RegExp ? finding.message.search(message) >= 0 : finding.message.includes(message ?? ""))
  );
}

/** The matchers, for `expect.extend`. Importing "memtwin/testing/vitest" registers them and declares their types. */
export const matchers = {
  toHaveNoFindings(received: unknown): MatcherResult {
    return expectNone(subjectOf(received).findings, "finding");
  },

  toHaveNoLeaks(received: unknown): MatcherResult {
    return expectNone(subjectOf(received).leaks(), "leak");
  },

  toHaveFinding(received: unknown, kind: FindingKind, details: FindingDetails = {}): MatcherResult {
    requireChoice("The kind of finding", kind, FINDING_KINDS);
    checkOptions("toHaveFinding", details, ["line", "relatedLines", "message"]);
    const subject = subjectOf(received);
    const all = kind === "leak" ? subject.leaks() : subject.findings;
    const found = all.filter((each) => matches(each, kind, details));
    const wanted = [kind, ...Object.entries(details).map(([key, value]) => `${key} ${String(value)}`)].join(", ");
    const message = (): string => {
      if (found.length > 0) return `Expected no such finding (${wanted}), but got:${listed(found)}`;
      return `Expected a finding (${wanted}), but ${all.length === 0 ? "there is none." : `got only:${listed(all)}`}`;
    };
    return { pass: found.length > 0, message };
  },

  toPeakUnder(received: unknown, limit: number | string, options: PeakOptions = {}): MatcherResult {
    checkOptions("toPeakUnder", options, ["memory"]);
    const { memory = "device" } = options;
    requireChoice("memory", memory, ["device", "host"]);
    const limitBytes = typeof limit === "string" ? parseSize(limit) : limit;
    requireWhole("The limit", limitBytes);
    const field = memory === "device" ? "peakDeviceBytes" : "peakHostBytes";
    const { statistics, refusal } = subjectOf(received);
    const peakBytes = statistics.reduce((peak, each) => Math.max(peak, each[field]), 0);
    const pass = peakBytes < limitBytes;
    if (pass && refusal)
      throw new TypeError(`The plan's peak is unknown, since it ran out of memory:${listed([refusal])}`);
    const exact = (bytes: number): string => count(bytes, "byte") + (bytes < 1024 ? "" : ` (${formatSize(bytes)})`);
    const wanted = `${pass ? "at least" : "under"} ${exact(limitBytes)}`;
    return { pass, message: () => `Expected a peak of ${wanted} in ${memory} memory, but it is ${exact(peakBytes)}.` };
  },
};
