import type { AllocatorSummary } from "memtwin/testing";
import type { VNode } from "preact";
import { Icon } from "../ui/icon.js";
import { Notice } from "../ui/notice.js";
import { grouped, plural } from "../ui/numbers.js";
import { Card, Figure } from "../ui/parts.js";

export function Passed({ summary }: { summary: AllocatorSummary }): VNode {
  return (
    <>
      <Notice tone="good">
        <b>No counterexample</b> in {plural(summary.runs, "run")} with seed {summary.seed}.
      </Notice>
      {summary.warnings.map((warning) => (
        <Notice tone="warn">{warning}</Notice>
      ))}
      <dl class="figures">
        <Figure label="Calls" value={grouped(summary.ops)} />
        <Figure label="Requests granted" value={grouped(summary.granted)} />
        <Figure label="Requests refused" value={grouped(summary.refused)} />
        <Figure label="Calls in the longest run" value={grouped(summary.depth.ops)} />
        <Figure label="Most live blocks" value={grouped(summary.depth.liveBlocks)} />
      </dl>
      <Card title="What was checked">
        <ul class="body checks">
          {summary.checks.map((check) => (
            <li>
              <Icon name="good" /> {check}
            </li>
          ))}
        </ul>
        <footer>
          Runs of each workload:{" "}
          {Object.entries(summary.workloads)
            .map(([name, runs]) => `${name} ${grouped(runs)}`)
            .join(", ")}
        </footer>
      </Card>
    </>
  );
}
