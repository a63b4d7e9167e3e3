import type { Op } from "../../core/plan/op-table.js";
import { type Accesses, type Capture, familyOf, type Payload, type Span } from "../../core/simulator/index.js";
import { isUsable } from "../memory/access.js";
import type { Session } from "./session.js";

/** The Device's internal streams and event. A caller's names end in a number, so they cannot clash with these. */
const PRIVATE_STREAM = "private";
const RETIRED_STREAM = "retired";
const HANDOVER_EVENT = "handover";

/** A plan leaves the default stream out. */
export const streamField = (stream: string): string | undefined => (stream === "main" ? undefined : stream);

/** Tracking inserts no waits for guesses or empty spans, so they must not replace a block's earlier users. */
const isTracked = ({ bytes, isGuess }: Span): boolean => bytes > 0 && !isGuess;

/** Puts work on streams, behind the waits that event tracking asks for. */
export class Scheduler {
  /** The streams that may have work. */
  readonly streams = new Set(["main"]);
  /** In a capture: the streams that tracking has joined to it, and each block's latest users up to `nodesSeen`. */
  private forks = new Set<string>();
  private users = new Map<object, { writer?: string; readers: Set<string> }>();
  private nodesSeen = 0;

  constructor(
    private readonly session: Session,
    public tracksEvents: boolean,
  ) {}

  /** Applies an op that touches these buffers on `stream`, and says whether it ran. */
  enqueue(op: Op, stream: string, accesses: Accesses, payload?: Payload): boolean {
    const { reads, writes } = accesses;
    this.track(stream, accesses);
    return this.session.apply(op, reads.length === 0 ? writes : reads.concat(writes), payload) !== undefined;
  }

  /** With event tracking, orders `stream` after the other streams' work that these accesses would race with. */
  track(stream: string, { reads, writes }: Accesses): void {
    if (!this.tracksEvents) return;
    const { session } = this;
    const spans = [...reads, ...writes];
    const [capture] = session.state.openCaptures();
    if (capture) {
      const users = this.usersIn(capture);
      const rivals = spans.flatMap((span, index) => {
        const { writer = stream, readers = [] } = users.get(familyOf(span)) ?? {};
        return [writer, ...(index < reads.length ? [] : readers)];
      });
      for (const other of new Set(rivals)) {
        if (other === stream) continue;
        this.order(other, stream);
        this.forks.add(stream);
      }
      // What came before the capture is waited for at each launch.
      if (session.isCapturing(stream)) return;
    }
    spans.forEach((span, index) => {
      for (const other of this.pendingStreams(span, index >= reads.length, stream)) {
        if (!session.isCapturing(other)) this.order(other, stream);
      }
    });
  }

  /** With event tracking, waits for the streams whose work this access by the host would race with. */
  trackHost(span: Span, isWrite: boolean): void {
    if (this.tracksEvents) for (const stream of this.pendingStreams(span, isWrite)) this.synchronize(stream);
  }

  /** Runs the body of a capture that has begun, and joins the streams that tracking brought into it. */
  trackCapture(origin: string, body: () => void): void {
    try {
      body();
      for (const fork of this.forks) if (fork !== origin) this.order(fork, origin);
    } finally {
      [this.forks, this.users, this.nodesSeen] = [new Set(), new Map(), 0];
    }
  }

  synchronize(stream: string): boolean {
    return this.session.apply({ op: "sync", stream }) !== undefined;
  }

  /** Makes `later` wait for all that `earlier` has queued. */
  order(earlier: string, later: string): void {
    this.session.apply({ op: "record", event: HANDOVER_EVENT, stream: streamField(earlier) });
    this.session.apply({ op: "wait", event: HANDOVER_EVENT, stream: streamField(later) });
  }

  /** A stream that only the Device uses. Waiting for it orders none of the program's work, and so hides no race. */
  privateStream(): string {
    return this.open(PRIVATE_STREAM);
  }

  /** The legacy stream joins `streams` only when first used, since any op on it orders the blocking streams. */
  sharedStream(): string {
    this.streams.add("legacy");
    return "legacy";
  }

  open(stream: string, blocking?: boolean, mustFree?: true): string {
    if (this.streams.has(stream)) return stream;
    this.session.apply({ op: "stream", id: stream, blocking, mustFree });
    this.streams.add(stream);
    return stream;
  }

  /** Work outlives its stream. So the "retired" stream waits for each destroyed one, and is waited for in its place. */
  destroy(stream: string): boolean {
    if (!this.session.isCapturing(stream)) this.order(stream, this.open(RETIRED_STREAM));
    return this.session.apply({ op: "destroy", stream }) !== undefined && this.streams.delete(stream);
  }

  private pendingStreams(span: Span, isWrite: boolean, by?: string): Set<string> {
    const { simulator, state } = this.session;
    const pending = isUsable(span) ? simulator.pendingStreams(span, isWrite, by ? state.stream(by) : undefined) : [];
    return new Set(pending.map(({ name }) => (this.streams.has(name) ? name : RETIRED_STREAM)));
  }

  private usersIn({ nodes }: Capture): Scheduler["users"] {
    for (const { stream, reads, writes } of nodes.slice(this.nodesSeen)) {
      for (const family of reads.filter(isTracked).map(familyOf)) {
        if (!this.users.get(family)?.readers.add(stream.name))
          this.users.set(family, { readers: new Set([stream.name]) });
      }
      for (const family of writes.filter(isTracked).map(familyOf))
        this.users.set(family, { writer: stream.name, readers: new Set() });
    }
    this.nodesSeen = nodes.length;
    return this.users;
  }
}
