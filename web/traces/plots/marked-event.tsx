import { formatSize } from "memtwin";
import type { VNode } from "preact";
import { IconButton } from "../../ui/icon.js";
import { clamp, grouped } from "../../ui/numbers.js";
import type { Stage } from "../stage.js";
import { showing } from "../viewport.js";

/** In the order of a run's curves. */
export const COUNTERS = ["reserved", "allocated", "requested"] as const;

export type Marking = Pick<Stage, "camera" | "moment" | "setMoment">;
export type EventSteps = Record<"first" | "previous" | "next" | "last", () => void>;

/** The ways to move the mark. Each pans to it, if it would be out of sight. */
export function eventSteps({ camera, moment, setMoment }: Marking, eventCount: number): EventSteps {
  const mark = (wanted: number) => (): void => {
    const event = clamp(wanted, 0, eventCount - 1);
    setMoment(event);
    camera.move((view) => showing(view, camera.whole, { events: { from: event, to: event + 1 } }));
  };
  return { first: mark(0), previous: mark(moment - 1), next: mark(moment + 1), last: mark(eventCount - 1) };
}

/** The chart's key, with each counter's bytes at the marked event, and buttons that move the mark. */
export function MarkedEvent(props: {
  moment: number;
  values: readonly number[] | undefined;
  steps: EventSteps;
}): VNode {
  const { moment, values, steps } = props;
  return (
    <div class="marked-event">
      <div class="joined">
        <IconButton icon="first" label="First event" onClick={steps.first} />
        <IconButton icon="previous" label="Previous event" onClick={steps.previous} />
        <IconButton icon="next" label="Next event" onClick={steps.next} />
        <IconButton icon="last" label="Last event" onClick={steps.last} />
      </div>
      <dl aria-live="polite" aria-atomic="true">
        <div>
          <dt>{moment < 0 ? "before event" : "after event"}</dt>
          <dd>{grouped(Math.max(0, moment))}</dd>
        </div>
        {COUNTERS.map((name, at) => (
          <div>
            <dt>
              <span class={`swatch ${name === "allocated" ? "" : "line"} ${name}`} />
              {name}
            </dt>
            <dd>{values ? formatSize(values[at]) : "…"}</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}
