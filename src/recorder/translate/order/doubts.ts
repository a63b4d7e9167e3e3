// A stream that has waited for something unseen may be ordered after anything. It is _in doubt_, and its accesses count
// as guesses, until the host has waited for it. The doubt spreads to any stream or event that follows it.
import type { Plan } from "../plan.js";
import type { Context, Stream } from "./contexts.js";

/** A stream or an event. */
interface Bearer {
  readonly name: string;
}

export class Doubts {
  private readonly bearers = new Set<Bearer>();
  private readonly contexts = new Set<Context>();
  /** The contexts with a blocking stream in doubt. The next work on their legacy stream follows that stream. */
  private readonly tiedContexts = new Set<Context>();

  constructor(private readonly plan: Plan) {}

  has(bearer: Bearer): boolean {
    return this.bearers.size > 0 && this.bearers.has(bearer);
  }

  hasAnyIn(context: Context): boolean {
    return this.contexts.has(context);
  }

  add(stream: Stream): void {
    this.bearers.add(stream);
    this.contexts.add(stream.context);
    if (stream.isBlocking) this.tiedContexts.add(stream.context);
  }

  /**
   * Call before a stream is used. The legacy stream and blocking streams wait for each other, so doubt passes between
   * them.
   */
  inherit(stream: Stream): void {
    const { context } = stream;
    if (this.tiedContexts.size === 0 || !stream.isBlocking) return;
    if (stream === context.legacy ? this.tiedContexts.has(context) : this.has(context.legacy)) this.add(stream);
  }

  /** The event is recorded on the stream. */
  replace(event: Bearer, stream: Stream): void {
    if (this.has(stream)) this.bearers.add(event);
    else this.drop(event);
  }

  drop(bearer: Bearer): void {
    this.bearers.delete(bearer);
  }

  /**
   * Call when the host has waited for something in doubt. It may then have waited for anything, so all work is synced.
   */
  settle(): void {
    this.plan.add({ op: "sync" });
    for (const each of [this.bearers, this.contexts, this.tiedContexts]) each.clear();
  }
}
