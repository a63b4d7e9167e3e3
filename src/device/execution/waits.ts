// Waits that leave the event loop free.
import { Fault } from "../../core/simulator/findings.js";
import type { Session } from "../session/session.js";
import { streamField } from "../session/scheduler.js";
import { LazyPromise } from "./lazy-promise.js";

export function isOutsideCapture(session: Session, action: string, fix = "Do it before the capture."): boolean {
  if (!session.simulator.capturing) return true;
  const fault = new Fault("illegal-in-capture", `${action} is not allowed while any stream captures`, fix);
  return session.refuse({ op: "call", name: action }, fault);
}

/** When the events have fired and the result is awaited, the host counts as having waited, and `finish` runs. */
export function whenEventsDone<Value>(session: Session, events: string[], finish: () => Value): Promise<Value> {
  const site = session.site();
  return new LazyPromise(Promise.all(events.map((event) => session.backend.whenDone(event))), () => {
    if (!session.closed) for (const event of events) session.apply({ op: "sync", event, site });
    return finish();
  });
}

export function whenStreamsDone<Value>(session: Session, streams: string[], finish: () => Value): Promise<Value> {
  // A wait is as illegal in a capture as a sync, so that op gives the finding.
  if (session.simulator.capturing) session.apply({ op: "sync" });
  const events = (session.simulator.capturing ? [] : streams).map((stream) => {
    const event = session.newName("done");
    session.apply({ op: "record", event, stream: streamField(stream) });
    return event;
  });
  return whenEventsDone(session, events, () => {
    if (!session.closed) for (const event of events) session.apply({ op: "destroy", event });
    return finish();
  });
}
