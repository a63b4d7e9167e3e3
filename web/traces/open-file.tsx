import type { VNode } from "preact";
import type { Opening } from "../shell/opening.js";
import { grouped, plural } from "../ui/numbers.js";
import { SelectField } from "../ui/parts.js";
import { OpenStill } from "./open-still.js";
import { OpenTrace } from "./open-trace.js";
import type { Run } from "./use-run.js";
import { useWhatIf } from "./what-if/use-what-if.js";
import type { Still } from "./worker/still.js";
import type { Overview } from "./worker/trace-tasks.js";

function subtitleOf(run: Overview | Still): string {
  if (!("report" in run)) {
    return `${plural(run.finalState.blocks, "block")} in ${plural(run.finalState.segments, "segment")}.`;
  }
  const { events, matchedPlacements, allocations } = run.report;
  return `${plural(events, "event")}. The model places ${grouped(matchedPlacements)} of ${plural(allocations, "block")} as recorded.`;
}

/** A file on show. It stays mounted as the device changes, and so do the Device field and the what-if. */
export function OpenFile(props: {
  run: Run<Opening, Overview | Still>;
  /** The device that is being opened, if one is. */
  nextDevice: number | undefined;
  onDevice: (device: number) => void;
}): VNode {
  const { run, nextDevice, onDevice } = props;
  const { name } = run.source;
  const whatIf = useWhatIf(run.source, "report" in run ? run : undefined);
  return (
    <>
      <div class="toolbar">
        <div class="file-name">
          <h2>{name}</h2>
          <p class="muted">{subtitleOf(run)}</p>
        </div>
        {run.devices.length > 1 && (
          <SelectField
            label="Device"
            value={`${nextDevice ?? ("report" in run ? run.report : run.finalState).device}`}
            choices={run.devices.map((device) => [`${device}`, `cuda:${device}`])}
            onChange={(device) => onDevice(Number(device))}
          />
        )}
      </div>
      {"report" in run ? (
        <OpenTrace key={run} recording={run} whatIf={whatIf} onDevice={onDevice} />
      ) : (
        <OpenStill key={run} name={name} still={run} />
      )}
    </>
  );
}
