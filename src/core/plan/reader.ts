import {
  count,
  describeValue,
  InputError,
  LimitError,
  messageOf,
  onLine,
  printable,
  scanJson,
} from "../support/index.js";
import type { Op, PlanHeader } from "./op-table.js";
import { HEADER_TEXT, validateHeader, validateOp } from "./validate.js";

export const MAX_LINE_LENGTH = 2 ** 26;
/** Generous, since a valid op nests only three deep: the op, a list and a range. */
const MAX_DEPTH = 64;
/** The most lists and objects in one line. In a valid op, nearly all of them are ranges. */
const MAX_BRACKETS_IN_LINE = 2 ** 20;
/** Below this length, no nesting can make `JSON.parse` slow or large. */
const HARMLESS_LINE_LENGTH = 2 ** 12;
/** Lines are parsed in batches of this many and then run, since alternating the two jobs thrashes the CPU's cache. */
const BATCH_LENGTH = 512;

export interface PlanStep {
  readonly op: Op;
  readonly line: number;
}

export interface Plan {
  readonly header: PlanHeader;
  readonly steps: readonly PlanStep[];
}

export interface PlanListener<Result> {
  header(header: PlanHeader): void;
  op(op: Op, line: number): void;
  /** What the reader gives once the plan has ended. */
  end?(): Result;
}

function checkNesting(text: string): void {
  let [brackets, depth] = [0, 0];
  scanJson(text, (character) => {
    if (character === "]" || character === "}") depth--;
    if (character !== "[" && character !== "{") return;
    if (++depth > MAX_DEPTH)
      throw new LimitError(`The line is past the nesting limit of ${MAX_DEPTH} lists and objects.`);
    if (++brackets > MAX_BRACKETS_IN_LINE) {
      throw new LimitError(`The line is past the limit of ${count(MAX_BRACKETS_IN_LINE, "list")} and objects.`);
    }
  });
}

function whyNotJson(text: string, error: unknown): string {
  if (text === "{")
    return "This object is spread over several lines. A plan has each on one line; `jq -c .` joins them.";
  if (text.includes("}\r")) return "The lines end in a bare carriage return. Save the plan with LF or CRLF line ends.";
  if (text.endsWith("},")) return "The line ends in a comma. A plan is JSON Lines, with no commas between its lines.";
  const cutOff = text.startsWith("{") && !text.endsWith("}") ? " It may be cut off." : "";
  return `The line is not JSON (${printable(messageOf(error))}).${cutOff}`;
}

/** Turns a plan's text, in pieces of any size, into a header and valid ops. */
export class PlanReader<Result = void> {
  private line = 1;
  private unfinished = "";
  private sawHeader = false;
  private readonly batch: PlanStep[] = [];

  constructor(private readonly listener: PlanListener<Result>) {}

  push(text: string): this {
    try {
      let start = 0;
      for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", start)) {
        this.readLine(this.unfinished + text.slice(start, end));
        this.unfinished = "";
        this.line++;
        start = end + 1;
        if (this.batch.length === BATCH_LENGTH) this.handOver();
      }
      this.unfinished += text.slice(start);
      this.checkLength(this.unfinished);
      return this;
    } catch (error) {
      throw onLine(error, this.line);
    } finally {
      // Run the earlier lines first, so that an error in one of them is thrown in place of this line's.
      this.handOver();
    }
  }

  end(): Result {
    this.push("\n");
    if (!this.sawHeader) throw new InputError(`The plan is empty. Its first line must be ${HEADER_TEXT}.`, { line: 1 });
    return this.listener.end?.() as Result;
  }

  private handOver(): void {
    for (const { op, line } of this.batch.splice(0)) {
      try {
        this.listener.op(validateOp(op), line);
      } catch (error) {
        throw onLine(error, line);
      }
    }
  }

  private checkLength(text: string): void {
    if (text.length <= MAX_LINE_LENGTH) return;
    throw new LimitError(`The line is over the length limit of ${count(MAX_LINE_LENGTH, "character")}.`);
  }

  private readLine(rawText: string): void {
    // `trim` also takes a byte-order mark and a carriage return.
    const text = rawText.trim();
    if (text === "") return;
    if (!this.sawHeader && text.startsWith("[")) {
      throw new InputError("This is one JSON array. A plan has one object on each line; `jq -c '.[]'` converts it.");
    }
    if (text.length > HARMLESS_LINE_LENGTH) {
      this.checkLength(text);
      checkNesting(text);
    }
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch (error) {
      const reminder = this.sawHeader ? "" : ` A plan's first line is ${HEADER_TEXT}.`;
      throw new InputError(whyNotJson(text, error) + reminder);
    }
    if (this.sawHeader) return void this.batch.push({ op: value as Op, line: this.line });
    this.sawHeader = true;
    this.listener.header(validateHeader(value));
  }
}

/** A reader that keeps every op. */
export function wholePlanReader(): PlanReader<Plan> {
  let header: PlanHeader = {};
  const steps: PlanStep[] = [];
  return new PlanReader({
    header: (read) => (header = read),
    op: (op, line) => steps.push({ op, line }),
    end: () => ({ header, steps }),
  });
}

/** Reads a plan without running it, so names are not looked up. Throws an `InputError` with the line at fault. */
export function parsePlan(text: string): Plan {
  if (typeof text !== "string") throw new InputError(`parsePlan takes a plan's text, not ${describeValue(text)}.`);
  return wholePlanReader().push(text).end();
}
