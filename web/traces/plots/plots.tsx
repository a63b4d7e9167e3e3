import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Card, Legend } from "../../ui/parts.js";
import { FactList } from "../facts.js";
import type { Stage } from "../stage.js";
import type { Run } from "../use-run.js";
import type { Facts } from "../worker/inspect.js";
import { AddressMap } from "./address-map.js";
import { Chart } from "./chart.js";

const CHART_KEY = [
  ["line reserved", "reserved"],
  ["allocated", "allocated"],
  ["line requested", "requested"],
] as const;
const MAP_KEY = [
  ["sites", "blocks, coloured by call site"],
  ["free", "reserved but free"],
] as const;

function PickedCard({ run, facts }: { run: Run; facts: Facts }): VNode {
  const frames = facts.is === "block" ? facts.frames : [];
  return (
    <Card title={`The ${facts.is} that you picked`} class="picked">
      <div class="body stack scrolls" tabIndex={0} aria-live="polite">
        <FactList facts={facts} eventCount={run.eventCount} />
        {frames.length > 0 && <pre>{frames.map(({ file, line, name }) => `${file}:${line} ${name}`).join("\n")}</pre>}
      </div>
    </Card>
  );
}

/** A run's chart and map, and whatever is picked in them. */
export function Plots({ run, stage }: { run: Run; stage: Stage }): VNode {
  const [pick, setPick] = useState<{ run: Run; facts?: Facts }>();
  const picked = pick?.run === run ? pick.facts : undefined;
  return (
    <div class="plots">
      <Legend entries={CHART_KEY} />
      <Chart run={run} stage={stage} />
      <Legend entries={MAP_KEY} />
      <AddressMap run={run} stage={stage} picked={picked} onPick={(facts) => setPick({ run, facts })} />
      {picked && <PickedCard run={run} facts={picked} />}
    </div>
  );
}
