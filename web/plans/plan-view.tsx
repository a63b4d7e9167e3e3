import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ViewProps } from "../shell/opening.js";
import { CodeEditor } from "../ui/code-editor.js";
import { JobStatus } from "../ui/job-status.js";
import { clamp, lastAtMost } from "../ui/numbers.js";
import { Card, CheckField } from "../ui/parts.js";
import { SizeField } from "../ui/size-field.js";
import { DeskNotices } from "./desk/desk-notices.js";
import { configure, isEdited, nameOf } from "./desk/desk-state.js";
import { ExampleBar } from "./desk/example-bar.js";
import { save, useSharing } from "./desk/sharing.js";
import { startWith } from "./desk/start.js";
import { type DeskInEditor, useDesk } from "./desk/use-desk.js";
import { useOpener } from "./desk/use-opener.js";
import { goToLine } from "./editor.js";
import { roomForMarks } from "./findings/editor-marks.js";
import { Verdict } from "./findings/verdict.js";
import { Arenas } from "./timeline/arenas.js";
import { TimelineCard } from "./timeline/timeline-card.js";
import { type Run, useCheck } from "./use-check.js";

/** The lanes and the arenas, at the step that the cursor is on. */
function Steps({ run, isCurrent, desk }: { run: Run; isCurrent: boolean; desk: DeskInEditor }): VNode {
  const { lines } = run;
  const step = lastAtMost(lines.length, (index) => lines[index], desk.cursorLine);
  const onLine = (line: number): void => goToLine(desk.editor.current!, line);
  const onStep = (index: number): void => onLine(lines[clamp(index, 0, lines.length - 1)] ?? 1);
  return (
    <div class={`stack steps ${isCurrent ? "" : "stale"}`}>
      <TimelineCard {...{ run, step, onStep, onLine }} />
      {run.has.arenas && <Arenas run={run} step={step} />}
    </div>
  );
}

export function PlanView(props: ViewProps): VNode {
  const [start] = useState(() => startWith(props.opening));
  const desk = useDesk(start);
  const { plan, editor } = desk;
  const opener = useOpener(props, start, desk);
  const sharing = useSharing(plan, opener);
  const check = useCheck(desk, opener.lacksAttached);

  const tools = (
    <div class="toolbar">
      <CheckField
        label="Leaks"
        checked={plan.options.leaks}
        onChange={(leaks) => configure(editor.current!, { leaks })}
      />
      <SizeField
        label="Capacity"
        class="inline"
        placeholder="default"
        value={plan.options.capacity}
        onInput={(capacity) => configure(editor.current!, { capacity })}
      />
      <div class="joined">
        <button type="button" onClick={() => void save(plan, desk)}>
          Save
        </button>
        {sharing.button}
      </div>
    </div>
  );
  const isEditedFile = plan.source.origin !== "example" && isEdited(plan);

  return (
    <div class="stack fills-window plans">
      <ExampleBar plan={plan} opener={opener}>
        <DeskNotices desk={desk} start={start} showAttached={opener.showAttached} />
      </ExampleBar>
      {sharing.notice}
      <div class="columns">
        <div class="stack">
          <Card title={`${nameOf(plan)}${isEditedFile ? " (edited)" : ""}`} class="grows" tools={tools}>
            <CodeEditor
              label="Plan"
              initialText={start.desk.plan.doc}
              extensions={() => [desk.extensions(), roomForMarks]}
              editor={editor}
            />
          </Card>
          <Verdict desk={desk} check={check} />
        </div>
        {check.run && <Steps run={check.run} isCurrent={check.state === "done"} desk={desk} />}
      </div>
      <div class="floats">
        <JobStatus job={opener.job} />
        {!opener.job.progress && <JobStatus job={check.job} onStop={check.stop} />}
      </div>
    </div>
  );
}
