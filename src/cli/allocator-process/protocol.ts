import type { AllocatorDriver, AllocatorRequest, AllocatorStatistics } from "../../core/allocators/allocator.js";
import { type AsyncDeviceAllocator, FEATURES } from "../../core/allocators/allocator.js";
import { quote } from "../../core/support/index.js";
import { Violation } from "../../testing/allocator/types.js";
import { replyTo } from "./driver-calls.js";
import type { Session } from "./session.js";

const OPTIONAL = ["batch", "stats", "record-stream", "trim", ...FEATURES];
const OK = { form: /^ok$/, words: '"ok"' };

/**
 * The allowed answers to each request. docs/allocators.md describes the protocol. `init` needs no version: a program
 * lists the optional requests that it knows, and is sent no others.
 */
const ANSWERS = {
  init: {
    form: new RegExp(`^ok(\\s+(${OPTIONAL.join("|")}))*$`),
    words: `"ok", then those that it has of ${OPTIONAL.map(quote).join(", ")}`,
  },
  alloc: { form: /^(-?\d+|null)$/, words: 'a decimal offset, or "null"' },
  batch: { form: /^(-?\d+(\s+-?\d+)*|null)$/, words: 'a decimal offset for each size, or "null"' },
  stats: { form: /^(?=.*\d)(-?\d+|-)(\s+(-?\d+|-)){2}$/, words: 'three numbers, with "-" for one that it lacks' },
  ...{ free: OK, connect: OK, "record-stream": OK, retain: OK, trim: OK },
};

const offsetsOf = (words: string[]): number[] | null => (words[0] === "null" ? null : words.map(Number));

/** The allocator in a session's child. */
export class RemoteAllocators {
  /** Every line sent to the program since the latest `init`, including the replies to its driver calls. */
  transcript: string[] = [];
  private driver: AllocatorDriver | undefined;

  constructor(private readonly session: Session) {}

  readonly make = async (capacity: number, align: number): Promise<AsyncDeviceAllocator> => {
    [this.transcript, this.driver] = [[], undefined];
    const named = await this.ask("init", capacity, align);
    const has = (word: string): boolean => named.includes(word);
    const ifNamed = <Method>(isNamed: boolean, method: Method): Method | undefined => (isNamed ? method : undefined);
    const placing = (request: AllocatorRequest): number[] =>
      has("streams") || has("align") ? [request.stream, request.align] : [];
    return {
      supports: FEATURES.filter(has),
      allocate: async (bytes, request) => offsetsOf(await this.ask("alloc", bytes, ...placing(request)))?.[0],
      free: (offset, bytes, request) => this.ask("free", offset, bytes, ...placing(request)),
      reserve: ifNamed(has("batch"), async (sizes: number[], request: AllocatorRequest) =>
        offsetsOf(await this.ask("batch", ...sizes, ...placing(request))),
      ),
      statistics: ifNamed(has("stats"), () => this.statistics()),
      connect: ifNamed(has("streams") || has("segments"), (driver: AllocatorDriver) => {
        this.driver = driver;
        return this.ask("connect");
      }),
      recordStream: ifNamed(has("record-stream"), (offset: number, stream: number) =>
        this.ask("record-stream", offset, stream),
      ),
      retain: ifNamed(has("counts"), (offset: number) => this.ask("retain", offset)),
      trim: ifNamed(has("trim"), () => this.ask("trim")),
    };
  };

  private async statistics(): Promise<AllocatorStatistics> {
    const figures = (await this.ask("stats")).map((word) => (word === "-" ? undefined : Number(word)));
    return { leasedBytes: figures[0], freeBytes: figures[1], largestFreeExtent: figures[2] };
  }

  private async ask(request: keyof typeof ANSWERS, ...numbers: number[]): Promise<string[]> {
    const question = [request, ...numbers].join(" ");
    const { form, words } = ANSWERS[request];
    const parse = (answer: string): string[] | string => {
      if (form.test(answer)) return answer.split(/\s+/);
      const reply = replyTo(answer, this.driver);
      if (reply !== undefined) return reply;
      throw new Violation("protocol", `The answer to ${quote(question)} is ${quote(answer)}, but must be ${words}.`);
    };
    for (let line = question; ;) {
      this.transcript.push(line);
      const parsed = await this.session.ask(line, question, parse);
      if (typeof parsed !== "string") return parsed;
      line = parsed;
    }
  }
}
