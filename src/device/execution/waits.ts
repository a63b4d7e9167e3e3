// Waits that leave the event loop free.
import type { Session } from "../session/session.js";
import type { Runtime } from "../session/runtime.js";
import { streamField } from "../session/scheduler.js";
import { LazyPromise, LazyWait } from "./lazy-promise.js";

/**
 * Call this before work that CUDA cannot capture and that has no op of its own. During a capture it reports a finding
 * and returns false.
 */
export function isOutsideCapture(session: Session, name: string, instead: string, why?: string): boolean {
  if (!session.capturing) return true;
  session.apply({ op: "call", name, uncapturable: why ?? `${name} is not allowed while any stream captures`, instead });
  return false;
}

/** The events that a promise waits for. `letGo` is called once, when the promise no longer needs them. */
export interface Awaited {
  readonly events: readonly string[];
  /** Waits for one stream end in its order. */
  readonly stream: string;
  letGo(): void;
}

/**
 * Returns a promise of what `finish` returns. The host counts as having waited, and `finish` runs, only once the events
 * have fired and something awaits the promise.
 */
export function whenEventsDone<Value = void>(runtime: Runtime, awaited: Awaited, finish?: () => Value): Promise<Value> {
  const { session, backend, heldWaits, openWaits } = runtime;
  const site = session.site();
  const records = awaited.events.map((event) => session.state.events.get(event).latest);
  const fired = Promise.all(records.map((record) => backend.whenDone(record)));
  openWaits.add(awaited, records);
  const end = (): Value => {
    if (openWaits.delete(awaited) && !session.closed) {
      for (const event of awaited.events) session.apply({ op: "sync", event, site });
      awaited.letGo();
    }
    return finish?.() as Value;
  };
  return new (finish ? LazyPromise : LazyWait)(fired, () =>
    (heldWaits?.hold(awaited.stream, records[0], fired) ?? fired).then(end),
  );
}

export function whenStreamsDone<Value = void>(
  runtime: Runtime,
  streams: string[],
  finish?: () => Value,
): Promise<Value> {
  const { session } = runtime;
  // Waiting is illegal during a capture, so apply a `sync` to get that finding.
  if (session.capturing) session.apply({ op: "sync" });
  const events = (session.capturing ? [] : streams).map((stream) => {
    const event = session.names.next("done");
    session.apply({ op: "record", event, stream: streamField(stream) });
    return event;
  });
  const letGo = (): void => events.forEach((event) => session.apply({ op: "destroy", event }));
  return whenEventsDone(runtime, { events, stream: streams.join(), letGo }, finish);
}
