import { formatSize } from "memtwin";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import uPlot from "uplot";
import { grouped } from "../../ui/numbers.js";
import { Tooltip } from "../../ui/tooltip.js";
import { sample } from "../curve.js";
import type { Palette } from "../palette.js";
import type { Stage } from "../stage.js";
import type { Run } from "../use-run.js";
import { eventAt } from "../viewport.js";
import { COUNTERS, eventSteps, MarkedEvent, type Marking } from "./marked-event.js";
import { drawMarkers } from "./markers.js";
import { Plot } from "./plot.js";
import type { Hover } from "./use-gestures.js";

function seriesOf({ reserved, allocated, requested }: Palette): uPlot.Series[] {
  const steps = { paths: uPlot.paths.stepped!({ align: 1 }), points: { show: false } };
  return [
    { ...steps, stroke: reserved, width: 2, fill: `${reserved}14` },
    { ...steps, stroke: allocated, width: 1, fill: `${allocated}38` },
    { ...steps, stroke: requested, width: 1, dash: [3, 3] },
  ];
}

/** PyTorch's three counters over time, under their values at the marked event. */
export function Chart(props: {
  run: Pick<Run, "curves" | "eventCount" | "ooms">;
  stage: Marking & Pick<Stage, "peakBytes">;
  /** The counters before the first event. */
  atStart?: readonly number[];
}): VNode {
  const { run, stage, atStart } = props;
  const { camera, moment, peakBytes } = stage;
  const [{ width }, setSize] = useState({ width: 1 });
  const [hover, setHover] = useState<Hover>();
  const hovered = hover && eventAt(camera.view, hover, run.eventCount);
  const steps = eventSteps(stage, run.eventCount);
  const valuesAt = (event: number): number[] =>
    run.curves.map(([values]) => values[Math.min(event, values.length - 1)]);
  return (
    <>
      <MarkedEvent moment={moment} values={moment < 0 ? atStart : valuesAt(moment)} steps={steps} />
      <Plot
        class="chart"
        label="Bytes over time. Shift with the left and right arrows marks the previous and next event, and Home and End the first and last. The arrows alone pan, + and - zoom, 0 shows all, and Enter marks the event in the middle."
        keysHint="Shift+← → step · Home End · ← → pan · + − zoom · 0 all"
        keys={{ Home: steps.first, "Shift+ArrowLeft": steps.previous, "Shift+ArrowRight": steps.next, End: steps.last }}
        view={{ events: camera.view.events, bytes: { from: 0, to: 1.12 * peakBytes } }}
        gestures={{
          camera,
          axes: ["events"],
          takesWheel: false,
          onHover: setHover,
          onTap: (spot) => stage.setMoment(eventAt(camera.view, spot, run.eventCount)),
        }}
        series={seriesOf}
        data={sample(run.curves, camera.view.events, width)}
        draw={(plot, palette) => drawMarkers(plot, palette, run, moment)}
        onSize={setSize}
      >
        {hover && (
          <Tooltip x={hover.x} y={hover.y}>
            <b>After event {grouped(hovered!)}</b>
            {COUNTERS.map((name, at) => (
              <p>
                {formatSize(valuesAt(hovered!)[at])} {name}
              </p>
            ))}
          </Tooltip>
        )}
      </Plot>
    </>
  );
}
