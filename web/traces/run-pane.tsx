import { formatSize } from "memtwin";
import type { ComponentChildren, Ref, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { IconButton } from "../ui/icon.js";
import { Card } from "../ui/parts.js";
import { Warnings } from "../ui/warnings.js";
import { type MarkedOom, OomExplanation, OomStepper, useMarkedOom } from "./answer/marked-oom.js";
import { notesOf } from "./answer/notes.js";
import { Plots } from "./plots/plots.js";
import { RunFigures } from "./run-summary.js";
import { RunTables } from "./run-tables.js";
import type { Stage } from "./stage.js";
import type { Run } from "./use-run.js";
import { Outcome } from "./what-if/outcome.js";
import type { WhatIf } from "./what-if/use-what-if.js";

/** All about one run. It is a what-if when it has a `recording` to be set against. */
function RunPane(props: {
  run: Run;
  recording?: Run;
  stage: Stage;
  tools: ComponentChildren;
  children: ComponentChildren;
  paneRef?: Ref<HTMLDivElement>;
}): VNode {
  const { run, recording, stage } = props;
  const { config, capacity } = run.report;
  const limit = recording && capacity !== null ? `, within ${formatSize(capacity)}` : "";
  return (
    <div class={`pane ${recording ? "what-if" : "recording"}`} ref={props.paneRef} tabIndex={recording && -1}>
      <Card
        title={`${recording ? "What if" : "Recorded"}: ${config || "default settings"}${limit}`}
        class="run"
        tools={props.tools}
      >
        <RunFigures run={run} recording={recording} stage={stage} />
        <div class="stack caveats">{props.children}</div>
        <Plots run={run} stage={stage} />
      </Card>
      <RunTables run={run} stage={stage} />
    </div>
  );
}

/** The verdict above explains the OOM. Beside a what-if, the pane does too, so that the two can be compared. */
export function RecordingPane(props: { run: Run; oom?: MarkedOom; isPaired: boolean; stage: Stage }): VNode {
  const { run, oom, isPaired, stage } = props;
  return (
    <RunPane run={run} stage={stage} tools={oom && <OomStepper oom={oom} />}>
      {oom && isPaired && <OomExplanation oom={oom.report} />}
    </RunPane>
  );
}

export function WhatIfPane(props: { run: NonNullable<WhatIf["run"]>; stage: Stage; onClose: () => void }): VNode {
  const { run, stage, onClose } = props;
  const { recording, isAsked } = run.source;
  const oom = useMarkedOom(run, stage);
  const pane = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (isAsked) reveal(pane.current!);
  }, [run]);
  const tools = (
    <>
      {oom && <OomStepper oom={oom} />}
      <IconButton icon="close" label="Close what-if" onClick={onClose} />
    </>
  );
  return (
    <RunPane run={run} recording={recording} stage={stage} tools={tools} paneRef={pane}>
      <Outcome run={run} recording={recording} />
      {oom && <OomExplanation oom={oom.report} />}
      <Warnings tone="info" messages={notesOf(run.report.warnings, recording.report.warnings)} />
    </RunPane>
  );
}

/** Scrolls a pane into view. The focus follows only if that has taken the focused control out of sight. */
function reveal(pane: HTMLElement): void {
  pane.scrollIntoView();
  if (document.activeElement!.getBoundingClientRect().top < 0) pane.focus({ preventScroll: true });
}
