// Streams a plan to a sink while the program runs.
import { describeValue, InputError, messageOf } from "../../core/support/index.js";

/** Takes a plan's text in pieces of whole lines. What it returns is ignored. */
export type PlanSink = ((text: string) => unknown) | { write(text: string): unknown };

export const PIECE_LENGTH = 2 ** 14;
/** The most text that is held back while an open scope's `write` line may still change. */
const MAX_HELD_LENGTH = 2 ** 22;

/** `subject` is the start of the error message, up to the list of accepted forms. */
export function requireSink(subject: string, sink: unknown): asserts sink is PlanSink {
  if (typeof sink === "function" || typeof (sink as { write?: unknown } | null)?.write === "function") return;
  throw new InputError(`${subject} a function of text, or an object with write(text), not ${describeValue(sink)}.`);
}

export const writeTo = (sink: PlanSink, text: string): unknown =>
  typeof sink === "function" ? sink(text) : sink.write(text);

/** Gathers lines into pieces for a sink. */
export class StreamedPlan {
  /** True while the sink is being called. */
  isWriting = false;
  private held: string[] = [];
  private heldLength = 0;
  private firstHeldLine = 1;
  private failure: { cause: unknown } | undefined;

  /**
   * The keys of `unsettled` are the lines that may still be replaced, in order. If too much text piles up behind such a
   * line, it is removed from the map and written as it is.
   */
  constructor(
    private readonly sink: PlanSink,
    private readonly unsettled: Map<number, unknown>,
  ) {}

  append(text: string): void {
    this.held.push(text);
    if ((this.heldLength += text.length) < PIECE_LENGTH) return;
    for (const line of this.unsettled.keys()) {
      this.writeBefore(line);
      if (this.heldLength < MAX_HELD_LENGTH) return;
      this.unsettled.delete(line);
    }
    this.writeBefore(Infinity);
  }

  replace(line: number, text: string, old: string): void {
    this.held[line - this.firstHeldLine] = text;
    this.heldLength += text.length - old.length;
  }

  flush(): void {
    this.unsettled.clear();
    this.writeBefore(Infinity);
  }

  requireWhole(): void {
    if (!this.failure) return;
    throw new Error(`The plan is cut short, since its sink failed: ${messageOf(this.failure.cause)}`, this.failure);
  }

  /**
   * Writes the held lines before `line`. An error from the sink is saved for `requireWhole`, since throwing it would
   * interrupt a call whose op has already run.
   */
  private writeBefore(line: number): void {
    if (line === this.firstHeldLine || this.held.length === 0) return;
    const lines = this.held.splice(0, line - this.firstHeldLine);
    const text = lines.join("");
    this.firstHeldLine += lines.length;
    this.heldLength -= text.length;
    this.isWriting = true;
    try {
      if (!this.failure) writeTo(this.sink, text);
    } catch (cause) {
      this.failure = { cause };
    }
    this.isWriting = false;
  }
}
