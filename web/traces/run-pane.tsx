import { formatSize } from "memtwin";
import type { VNode } from "preact";
import { Card } from "../ui/parts.js";
import { Plots } from "./plots/plots.js";
import { RunFigures, RunNotices } from "./run-summary.js";
import { BreakdownTable, SiteTable } from "./run-tables.js";
import type { Stage } from "./stage.js";
import type { Run } from "./use-run.js";

/** All about one run. It is a what-if when it has a `recording` to be set against. */
export function RunPane({ run, recording, stage }: { run: Run; recording?: Run; stage: Stage }): VNode {
  const { ooms, peaks, report } = run;
  const nextOom = ooms.find(({ event }) => event > stage.moment) ?? ooms[0];
  const limit = recording && report.capacity !== null ? `, within ${formatSize(report.capacity)}` : "";
  const jump = (text: string, event: number): VNode => (
    <button type="button" onClick={() => stage.jumpTo(event)}>
      {text}
    </button>
  );
  const jumps = (
    <div class="toolbar" role="group" aria-label="Jump to">
      <div class="joined">
        {jump("Peak allocated", peaks.allocated.event)}
        {jump("Peak reserved", peaks.reserved.event)}
      </div>
      {ooms.length === 1 && jump("OOM", ooms[0].event)}
      {ooms.length > 1 && (
        <div class="joined">
          {jump("First OOM", ooms[0].event)}
          {jump("Next", nextOom.event)}
        </div>
      )}
    </div>
  );
  return (
    <div class={`pane ${recording ? "what-if" : "recording"}`}>
      <Card
        title={`${recording ? "What if" : "Recorded"}: ${report.config || "default settings"}${limit}`}
        class="run"
        tools={jumps}
      >
        <RunFigures run={run} recording={recording} />
        <RunNotices run={run} recording={recording} />
        <Plots run={run} stage={stage} />
      </Card>
      <div class="columns">
        <SiteTable run={run} stage={stage} />
        <BreakdownTable run={run} />
      </div>
    </div>
  );
}
