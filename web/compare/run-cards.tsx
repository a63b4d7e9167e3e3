import { formatSize } from "memtwin";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { CategoryTable } from "../traces/answer/share-tables.js";
import { GrowthSummary } from "../traces/answer/growth.js";
import { ZoomButtons } from "../traces/plots/zoom-buttons.js";
import { Chart } from "../traces/plots/chart.js";
import { Card, Figure } from "../ui/parts.js";
import type { Compared } from "./compare-runs.js";
import { PEAKS, RUN_NAMES, signedSize } from "./words.js";

/** `peakBytes` is the top of both runs' charts. Each has its own time, since one run may be far longer. */
function RunCard({ compared, place, peakBytes }: { compared: Compared; place: number; peakBytes: number }): VNode {
  const { a, b, moment: compares } = compared.comparison;
  const run = compared.details[place];
  const whole = { events: { from: 0, to: run?.eventCount ?? 1 }, bytes: { from: 0, to: 1 } };
  const [view, move] = useState(whole);
  const camera = { view, whole, move };
  const [moment, setMoment] = useState(compares === "peak" ? run!.peaks.requested.event : whole.events.to - 1);
  return (
    <Card
      title={`${RUN_NAMES[place]} at ${compares === "peak" ? "its peaks" : "the end"}`}
      class="compared-run"
      tools={run && <ZoomButtons camera={camera} axes={{ events: "time" }} />}
    >
      <dl class="figures compact">
        {PEAKS.map(([name, key]) => (
          <Figure
            label={name}
            value={formatSize([a, b][place][key])}
            detail={place === 1 && signedSize(b[key] - a[key])}
          />
        ))}
      </dl>
      {run ? (
        <Chart run={run} stage={{ camera, peakBytes, moment, setMoment }} />
      ) : (
        <p class="body muted">It has no history to draw.</p>
      )}
    </Card>
  );
}

export function RunCards({ compared }: { compared: Compared }): VNode {
  const peakBytes = Math.max(1, ...compared.details.map((run) => run?.peaks.reserved.bytes ?? 0));
  return (
    <div class="columns">
      {RUN_NAMES.map((_, place) => (
        <RunCard compared={compared} place={place} peakBytes={peakBytes} />
      ))}
    </div>
  );
}

/** What each run's peak is made of, and whether it grows. */
export function RunMakeUp({ compared: { details } }: { compared: Compared }): VNode {
  return (
    <div class="columns">
      {details.map(
        (run, place) =>
          run && (
            <div class="stack make-up">
              <h2>Inside {RUN_NAMES[place]}</h2>
              <CategoryTable report={run.report} />
              <Card title="Growth">
                <div class="body">
                  <GrowthSummary report={run.report} />
                </div>
              </Card>
            </div>
          ),
      )}
    </div>
  );
}
