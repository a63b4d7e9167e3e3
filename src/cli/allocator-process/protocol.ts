import { quote } from "../../core/support/index.js";
import { type AllocatorStatistics, type AsyncAllocator, Violation } from "../../testing/allocator/types.js";
import type { Session } from "./session.js";

/**
 * What may follow each request. docs/testing.md describes the protocol; `init` names no version, since a program
 * lists the optional requests that it knows, and is sent no others.
 */
const ANSWERS = {
  init: { form: /^ok(\s+(batch|stats))*$/, words: '"ok", then "batch" and "stats" if it has them' },
  alloc: { form: /^(-?\d+|null)$/, words: 'a decimal offset, or "null"' },
  free: { form: /^ok$/, words: '"ok"' },
  batch: { form: /^(-?\d+(\s+-?\d+)*|null)$/, words: 'a decimal offset for each size, or "null"' },
  stats: { form: /^(?=.*\d)(-?\d+|-)(\s+(-?\d+|-)){2}$/, words: 'three numbers, with "-" for one that it lacks' },
};

/** The allocator in a session's child. */
export class RemoteAllocators {
  /** The requests from the latest `init` on. */
  transcript: string[] = [];

  constructor(private readonly session: Session) {}

  readonly make = async (capacity: number, align: number): Promise<AsyncAllocator> => {
    this.transcript = [];
    const features = await this.ask("init", capacity, align);
    const offsetsOf = (words: string[]): number[] | null => (words[0] === "null" ? null : words.map(Number));
    const statistics = async (): Promise<AllocatorStatistics> => {
      const figures = (await this.ask("stats")).map((word) => (word === "-" ? undefined : Number(word)));
      return { leasedBytes: figures[0], freeBytes: figures[1], largestFreeExtent: figures[2] };
    };
    return {
      allocate: async (bytes) => offsetsOf(await this.ask("alloc", bytes))?.[0],
      free: (offset, bytes) => this.ask("free", offset, bytes),
      reserve: features.includes("batch") ? async (sizes) => offsetsOf(await this.ask("batch", ...sizes)) : undefined,
      statistics: features.includes("stats") ? statistics : undefined,
    };
  };

  private ask(request: keyof typeof ANSWERS, ...numbers: number[]): Promise<string[]> {
    const line = [request, ...numbers].join(" ");
    const { form, words } = ANSWERS[request];
    this.transcript.push(line);
    return this.session.ask(line, (answer) => {
      if (form.test(answer)) return answer.split(/\s+/);
      throw new Violation("protocol", `The answer to ${quote(line)} is ${quote(answer)}, but must be ${words}.`);
    });
  }
}
