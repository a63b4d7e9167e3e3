import type { VNode } from "preact";
import { Notice } from "../ui/notice.js";
import { exactSize, grouped, plural } from "../ui/numbers.js";
import { Card, Legend } from "../ui/parts.js";
import { CallList } from "./call-list.js";
import { RaceLanes } from "./race-lanes.js";
import type { Counterexample } from "./run-properties.js";

const KEY = [
  ["used", "live block"],
  ["free", "no block"],
  ["changed", "placed by this call"],
  ["wrong", "at fault"],
] as const;

export function CounterexampleCard(props: { failure: Counterexample; onOpenPlan: (text: string) => void }): VNode {
  const { failure } = props;
  const { check, message, line, capacity, calls, timeline, originalOps = calls.length } = failure;
  return (
    <>
      <Notice tone="bad">
        <b>
          The {check} check failed{line !== undefined && ` on line ${line}`}:
        </b>{" "}
        {message}
      </Notice>
      <Card title="Shrunk counterexample" class="grows" tools={<Legend entries={KEY} />}>
        <div class="body stack scrolls counterexample" tabIndex={0}>
          <p class="muted">
            Found with seed {failure.seed} in run {grouped(failure.runs ?? 0)} ({failure.workload}), and shrunk from{" "}
            {plural(originalOps, "call")} to {grouped(calls.length)} on a {failure.segments ? "device" : "heap"} of{" "}
            {exactSize(capacity)}.
          </p>
          {!failure.repeatable && <Notice tone="warn">These calls did not fail a second time.</Notice>}
          {timeline && <RaceLanes timeline={timeline} onOpenPlan={() => props.onOpenPlan(failure.plan!)} />}
          <CallList failure={failure} />
          <details>
            <summary>A test to paste</summary>
            <pre>{failure.test}</pre>
          </details>
        </div>
      </Card>
    </>
  );
}
