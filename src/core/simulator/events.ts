import type { Context } from "./handles.js";
import type { Moment } from "./ordering/timeline.js";
import type { Step } from "./step.js";

/** One event of the driver's, which may be recorded many times. */
export class EventHandle {
  latest: RecordedEvent;
  /** The op that destroyed it, or gave its name to another. */
  ended: Step | undefined = undefined;

  constructor(
    readonly id: number,
    readonly name: string,
    readonly context: Context,
    readonly created: Step,
  ) {
    this.latest = { event: this, recorded: created, moment: undefined, captured: undefined };
  }
}

/** One `record` of an event, or the placeholder that the event has before its first. */
export interface RecordedEvent {
  readonly event: EventHandle;
  readonly recorded: Step;
  /** The point in its stream that the record marks. Undefined for the placeholder, and for a captured record. */
  moment: Moment | undefined;
  /** For a captured record, its position in the capture. See `Capture.mark`. */
  readonly captured: object | undefined;
}
