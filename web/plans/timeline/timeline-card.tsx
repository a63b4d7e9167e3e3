import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { IconButton } from "../../ui/icon.js";
import { grouped } from "../../ui/numbers.js";
import { Card, Legend } from "../../ui/parts.js";
import { LinkButton } from "../../ui/link-button.js";
import { type Run, useAnswer } from "../use-check.js";
import { MOST_FIXED_LANES } from "../worker/lane-index.js";
import { Lanes, type LaneSource, type Stepping } from "./lanes.js";

interface TimelineProps extends Stepping {
  readonly run: Run;
  readonly onLine: (line: number) => void;
}

/** The current step in words. It has in full all that the picture cuts short, and a way to each arrow's other end. */
function StepDetail({ run, step, onLine }: TimelineProps): VNode {
  const facts = useAnswer(run, async (tasks) => (step < 0 ? null : tasks.planStep(step)), [step]);
  return (
    <p class="step-detail" aria-live="polite" tabIndex={0}>
      {facts === null && "Before the first op."}
      {facts && (
        <>
          Line {facts.line}: {facts.site && <b class="site">{facts.site} </b>}
          {[facts.text, ...facts.notes].join(" · ")}
          {facts.links.map(({ words, line }) => (
            <>
              {` · ${words} `}
              <LinkButton onClick={() => onLine(line)}>line {line}</LinkButton>
            </>
          ))}
          {facts.moreLinks > 0 && ` · and ${grouped(facts.moreLinks)} more`}
        </>
      )}
    </p>
  );
}

export function TimelineCard(props: TimelineProps): VNode {
  const { run, step, onStep } = props;
  const { stepCount, laneCount } = run.outline;
  const source = useMemo(
    (): LaneSource => ({
      outline: run.outline,
      window: (first, last) => run.worker.run((tasks) => tasks.planRows(first, last)),
    }),
    [run],
  );
  const key: [string, string][] = [
    ["line waits", "wait"],
    ["line race", "race"],
  ];
  if (run.has.possibleRaces) key.push(["line race possible", "possible race"]);
  if (run.has.nullStreamOrder) key.push(["line legacy", "null-stream order"]);
  if (run.has.captures) key.push(["captured", "captured; runs at launch"]);

  const stepper = (
    <div class="stepper">
      <span class="position">
        {grouped(step + 1)} / {grouped(stepCount)}
      </span>
      <input
        type="range"
        aria-label="Step"
        min={Math.min(1, stepCount)}
        max={stepCount}
        value={step + 1}
        onInput={(event) => onStep(event.currentTarget.valueAsNumber - 1)}
      />
      <div class="joined">
        <IconButton icon="first" label="First op" onClick={() => onStep(0)} />
        <IconButton icon="previous" label="Previous op" onClick={() => onStep(step - 1)} />
        <IconButton icon="next" label="Next op" onClick={() => onStep(step + 1)} />
        <IconButton icon="last" label="Last op" onClick={() => onStep(stepCount - 1)} />
      </div>
    </div>
  );
  const title = laneCount > MOST_FIXED_LANES ? `Streams in use here, of ${grouped(laneCount)}` : "Streams";
  return (
    <Card title={title} class="grows timeline" tools={stepper}>
      <Lanes source={source} step={step} onStep={onStep} />
      <footer>
        <StepDetail {...props} />
        <Legend entries={key} />
      </footer>
    </Card>
  );
}
