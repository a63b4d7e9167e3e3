import type { Timeline } from "memtwin";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { TimelineLanes } from "../plans/timeline/lanes.js";

/** What the host and each stream did, up to the later access of the race. */
export function RaceLanes({ timeline, onOpenPlan }: { timeline: Timeline; onOpenPlan: () => void }): VNode {
  const last = timeline.steps.length - 1;
  const [step, setStep] = useState(last);
  return (
    <>
      <h3>The work on each stream</h3>
      <TimelineLanes timeline={timeline} step={step} onStep={(to) => to >= 0 && to <= last && setStep(to)} />
      <p class="race-step">
        <code aria-live="polite">{timeline.steps[step].text}</code>
        <button type="button" onClick={onOpenPlan}>
          Open as a plan
        </button>
      </p>
      <h3>The allocator's calls</h3>
    </>
  );
}
