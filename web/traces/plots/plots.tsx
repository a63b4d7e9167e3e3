import type { VNode } from "preact";
import { IconButton } from "../../ui/icon.js";
import { Legend } from "../../ui/parts.js";
import { useLatest } from "../../worker/use-latest.js";
import { FactList, StackOf } from "../facts.js";
import type { Stage } from "../stage.js";
import type { Run } from "../use-run.js";
import { AddressMap } from "./address-map.js";
import { Chart } from "./chart.js";
import { PickedSheet } from "./picked-sheet.js";
import { type MapPick, usePick } from "./use-pick.js";

const MAP_KEY = [
  ["sites", "blocks, coloured by call site"],
  ["free", "reserved but free"],
] as const;

const BlockSteps = ({ pick }: { pick: MapPick }): VNode => (
  <div class="steps">
    <div class="joined">
      <IconButton icon="previous" label="Block allocated before" onClick={() => pick.step("earlier")} />
      <IconButton icon="next" label="Block allocated after" onClick={() => pick.step("later")} />
      <IconButton icon="up" label="Block above" onClick={() => pick.step("above")} />
      <IconButton icon="down" label="Block below" onClick={() => pick.step("below")} />
    </div>
    <button type="button" class="zoom-to" onClick={pick.toggleZoom}>
      {pick.isFramed ? "Zoom out" : "Zoom to it"}
    </button>
  </div>
);

/** A run's chart and map, and whatever is picked in them. */
export function Plots({ run, stage }: { run: Run; stage: Stage }): VNode {
  const pick = usePick(run, stage);
  const { facts } = pick;
  const atStart = useLatest(() => run.worker.run((tasks) => tasks.countersAtStart()), [run]);
  return (
    <div class="plots">
      <Chart run={run} stage={stage} atStart={atStart} />
      <div class="map-key">
        <Legend entries={MAP_KEY} />
        <button type="button" class="link" onClick={() => pick.step("earlier")}>
          Pick a block
        </button>
      </div>
      <AddressMap run={run} stage={stage} pick={pick} />
      <div aria-live="polite">
        {facts && (
          <PickedSheet title={`Picked ${facts.is}`} tools={<BlockSteps pick={pick} />} onClose={pick.clear}>
            <FactList facts={facts} eventCount={run.eventCount} />
            {facts.is === "block" && <StackOf {...facts} />}
          </PickedSheet>
        )}
      </div>
    </div>
  );
}
