import type { Op } from "../../core/plan/op-table.js";
import type { Payload } from "../../core/simulator/executor.js";
import { type Access, type Allocation, isValid, type Target } from "../memory/allocation.js";
import { isClearOfScopes, isReadable, noteWritten } from "./guards.js";
import type { Session } from "./session.js";

/** The Device's own streams and event. No name of a caller's can equal them, since those end in a number. */
const PRIVATE_STREAM = "private";
const RETIRED_STREAM = "retired";
const HANDOVER_EVENT = "handover";

/** What the Device notes of a capture, beside what the simulator does. */
export class CaptureNotes {
  readonly reads: Access[] = [];
  readonly writes: Access[] = [];
  /** The reads of memory that the graph has not written before. */
  readonly inputs: Access[] = [];
  readonly users = new Map<Allocation, { writer: string | undefined; readers: Set<string> }>();
  readonly trackedForks = new Set<string>();
  readonly locals: Allocation[] = [];

  add(stream: string, access: Access, isWrite: boolean): void {
    const { allocation } = access.target;
    let users = this.users.get(allocation);
    if (!users) this.users.set(allocation, (users = { writer: undefined, readers: new Set() }));
    (isWrite ? this.writes : this.reads).push(access);
    if (!isWrite && users.writer === undefined) this.inputs.push(access);
    if (!isWrite) return void users.readers.add(stream);
    users.writer = stream;
    users.readers.clear();
  }
}

/** A plan leaves the default stream out. */
export const streamField = (stream: string): string | undefined => (stream === "main" ? undefined : stream);

/** Puts work on streams: through the Device's guards, and behind the waits that event tracking asks for. */
export class Scheduler {
  tracksEvents = false;
  capture: CaptureNotes | undefined;
  /** The streams that may have work. */
  readonly streams = new Set(["main"]);

  constructor(private readonly session: Session) {}

  /** Applies an op that touches these bytes on `stream`, and says whether it ran. */
  enqueue(op: Op, stream: string, reads: readonly Access[], writes: readonly Access[], payload?: Payload): boolean {
    const { session } = this;
    const isLaunch = op.op === "launch";
    const targets = new Array<Target>(reads.length + writes.length);
    for (let index = 0; index < reads.length; index++) targets[index] = reads[index].target;
    for (let index = 0; index < writes.length; index++) targets[reads.length + index] = writes[index].target;
    if (this.tracksEvents) this.track(stream, reads, writes);
    const notes = this.capture && session.simulator.isCapturing(stream) ? this.capture : undefined;
    if (!notes) {
      for (const access of reads) {
        if (!isClearOfScopes(session, op, access, false) || !(isLaunch || isReadable(session, op, access)))
          return false;
      }
      for (const access of writes) if (!isClearOfScopes(session, op, access, true)) return false;
    }

    if (isLaunch && !targets.every((target) => session.isAttached(op, target))) return false;
    const ran = session.attempt(op, isLaunch ? undefined : targets, payload);
    if (ran && notes) {
      for (const access of reads) notes.add(stream, access, false);
      for (const access of writes) notes.add(stream, access, true);
    } else if (ran) for (const access of writes) noteWritten(access);
    session.log.throwAdded();
    return ran;
  }

  /** Orders `stream` after the other streams' work that these accesses would race with. */
  track(stream: string, reads: readonly Access[], writes: readonly Access[]): void {
    const { simulator } = this.session;
    const accesses = [...reads, ...writes];
    const isWrite = (index: number): boolean => index >= reads.length;
    const { capture } = this;
    if (capture) {
      const users = accesses.flatMap(({ target }, index) => {
        const { writer, readers = [] } = capture.users.get(target.allocation) ?? {};
        return [writer, ...(isWrite(index) ? readers : [])];
      });
      for (const other of new Set(users)) {
        if (other === undefined || other === stream) continue;
        this.order(other, stream);
        capture.trackedForks.add(stream);
      }
      // What came before the capture is waited for at each launch.
      if (simulator.isCapturing(stream)) return;
    }
    accesses.forEach((access, index) => {
      for (const other of this.pendingStreams(access, isWrite(index), stream)) {
        if (!simulator.isCapturing(other)) this.order(other, stream);
      }
    });
  }

  /** Event tracking's part in an access by the host. */
  trackHost(access: Access, isWrite: boolean): void {
    if (this.tracksEvents) for (const stream of this.pendingStreams(access, isWrite)) this.synchronize(stream);
  }

  synchronize(stream: string): boolean {
    return this.session.apply({ op: "sync", stream });
  }

  /** Makes `later` wait for all that `earlier` has queued. */
  order(earlier: string, later: string): void {
    this.session.apply({ op: "record", event: HANDOVER_EVENT, stream: streamField(earlier) });
    this.session.apply({ op: "wait", event: HANDOVER_EVENT, stream: streamField(later) });
  }

  /** The streams with work that this access would race with, if the host made it, or the stream `by`. */
  pendingStreams(access: Access, isWrite: boolean, by?: string): string[] {
    if (!isValid(access)) return [];
    const pending = this.session.inspect(access.target, (simulator, name) =>
      simulator.pendingStreams(name, isWrite, by),
    );
    return [...new Set(pending.map(({ name }) => (this.streams.has(name) ? name : RETIRED_STREAM)))];
  }

  /** A stream that only the Device uses. Waiting for it orders none of the program's work, and so hides no race. */
  privateStream(): string {
    return this.open(PRIVATE_STREAM);
  }

  /** It counts among the streams only once it is used, since work on it orders the blocking streams. */
  sharedStream(): string {
    this.streams.add("legacy");
    return "legacy";
  }

  open(stream: string, blocking?: boolean): string {
    if (this.streams.has(stream)) return stream;
    this.session.apply({ op: "stream", id: stream, blocking });
    this.streams.add(stream);
    return stream;
  }

  /** Work outlives its stream. One stream waits for all that are gone, so that it can be waited for in their place. */
  destroy(stream: string): boolean {
    if (!this.session.simulator.isCapturing(stream)) this.order(stream, this.open(RETIRED_STREAM));
    return this.session.apply({ op: "destroy", stream }) && this.streams.delete(stream);
  }
}
