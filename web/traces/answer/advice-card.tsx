import { type Advice, describeAdvice, formatSize } from "memtwin";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { JobStatus } from "../../ui/job-status.js";
import { Card } from "../../ui/parts.js";
import { useJob } from "../../worker/use-job.js";
import type { Run } from "../use-run.js";
import type { Machine } from "../what-if/settings.js";
import { notesOf } from "./notes.js";
import { Breakable, ConfigButton, Ranking, wholeMib } from "./ranking.js";

type Try = (config: string) => void;

/** Copying a large snapshot holds up the run's worker. By this time, the map has asked that worker for its first picture. */
const PICTURE_FIRST_MS = 200;

const withUnit = (size: string): string => (/\d\s*$/.test(size) ? `${size.trim()} bytes` : size);

function LineToPaste({ line, onTry }: { line: string; onTry: () => void }): VNode {
  const code = useRef<HTMLElement>(null);
  const [isCopied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    // Some origins have no clipboard, or refuse it. The line is then left selected, for the user to copy.
    getSelection()?.selectAllChildren(code.current!);
    await navigator.clipboard?.writeText(line).then(
      () => setCopied(true),
      () => undefined,
    );
  };
  return (
    <div class="to-paste">
      <code ref={code}>
        <Breakable text={line} />
      </code>
      <button type="button" onClick={() => void copy()}>
        {isCopied ? "Copied" : "Copy"}
      </button>
      <button type="button" class="primary" onClick={onTry}>
        Try it
      </button>
    </div>
  );
}

function Recommendation({ advice, onTry }: { advice: Advice; onTry: Try }): VNode {
  const { lines, environment } = describeAdvice(advice);
  const { options, smallestCapacityBytes: leastBytes } = advice;
  const tightest = options.find((option) => option.smallestCapacityBytes === leastBytes);
  return (
    <>
      <p class="recommendation">
        <b>{lines[0]}</b> {lines.slice(1).join(" ")}
      </p>
      {environment !== null && <LineToPaste line={environment} onTry={() => onTry(advice.recommendedConfig)} />}
      {tightest && leastBytes !== null && (
        <p class="tightest">
          The smallest capacity that the run fits in is {wholeMib(leastBytes)}
          {leastBytes > 2 ** 30 && ` (${formatSize(leastBytes)})`}, with{" "}
          <ConfigButton config={tightest.config} onTry={onTry} />
        </p>
      )}
    </>
  );
}

/** What `memtwin advise` says. It is worked out in a worker of its own, so the pictures do not wait for it. */
export function AdviceCard({ run, machine, onTry }: { run: Run; machine: Machine; onTry: Try }): VNode {
  const job = useJob();
  const [advice, setAdvice] = useState<Advice>();
  const rank = async (): Promise<void> => {
    setAdvice(undefined);
    const result = await job.run("Ranking settings", async (tasks) => {
      await new Promise((resolve) => setTimeout(resolve, PICTURE_FIRST_MS));
      const { snapshot } = await run.worker.run((holder) => holder.original());
      return tasks.advise(snapshot, run.report.device, machine);
    });
    if (!result) return;
    setAdvice(result);
    // The worker's copy of the snapshot may be large.
    job.stop();
  };
  useEffect(() => {
    void rank();
    return job.stop;
  }, [machine.capacity, machine.card, machine.torch]);

  const given = [
    machine.capacity && `a capacity of ${withUnit(machine.capacity)}`,
    machine.card && `a card of ${withUnit(machine.card)}`,
    machine.torch && `PyTorch ${machine.torch}`,
  ].filter(Boolean);
  return (
    <Card title={`Which settings help${given.length > 0 ? `, with ${given.join(", ")}` : ""}`} class="advice">
      <div class="body stack">
        <JobStatus job={job} />
        {advice && <Recommendation advice={advice} onTry={onTry} />}
        {advice && <Ranking advice={advice} onTry={onTry} />}
        {advice && notesOf(advice.warnings, run.report.warnings).map((note) => <p class="muted note">{note}</p>)}
        {!advice && !job.progress && (
          <p>
            <button type="button" onClick={() => void rank()}>
              Rank the settings
            </button>
          </p>
        )}
      </div>
    </Card>
  );
}
