import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Alert } from "../../ui/alert.js";
import { Notice } from "../../ui/notice.js";
import { nameOf } from "../desk/desk-state.js";
import type { DeskInEditor } from "../desk/use-desk.js";
import { goToLine } from "../editor.js";
import { LinkButton } from "../../ui/link-button.js";
import type { Check } from "../use-check.js";
import type { PlanProblem } from "../worker/plan-tasks.js";
import { markLines } from "./editor-marks.js";
import { Findings } from "./findings.js";

/** A line that cannot be read. The error can be closed; its mark and the way to its line stay until the next edit. */
function Problem({ desk: { editor, plan }, problem }: { desk: DeskInEditor; problem: PlanProblem }): VNode {
  const { line, message } = problem;
  const [isClosed, setClosed] = useState(false);
  useLayoutEffect(() => {
    markLines(editor.current!, [{ line: line ?? 1, severity: "error", message }]);
    return () => markLines(editor.current!, []);
  }, [problem]);
  const show = (): void => {
    setClosed(false);
    goToLine(editor.current!, line ?? 1);
  };
  return (
    <>
      <Notice tone="warn">
        No verdict, since <LinkButton onClick={show}>line {line ?? 1}</LinkButton> cannot be read.
      </Notice>
      {!isClosed && (
        <Alert onClose={() => setClosed(true)}>
          {nameOf(plan)}
          {line === undefined ? "" : `:${line}`}: {message}
        </Alert>
      )}
    </>
  );
}

/** It takes the focus from the Stop button, which has just left the page. */
function Stopped({ onAgain }: { onAgain: () => void }): VNode {
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => button.current!.focus(), []);
  return (
    <Notice tone="warn">
      Stopped, with no verdict.{" "}
      <button type="button" class="link" ref={button} onClick={onAgain}>
        Check again
      </button>
    </Notice>
  );
}

/** What the last check came to, or why it came to nothing. */
export function Verdict({ desk, check }: { desk: DeskInEditor; check: Check }): VNode {
  const { run, state, problem } = check;
  // The filter is held here, so that it outlasts a half-typed line.
  const [wantedKind, onKind] = useState<string>();
  useLayoutEffect(() => onKind(undefined), [desk.plan.source]);
  if (problem) return <Problem desk={desk} problem={problem} />;
  if (state === "stopped") return <Stopped onAgain={check.again} />;
  if (state === "failed") {
    return (
      <Notice tone="warn">
        No verdict, since the check could not be run. <LinkButton onClick={check.again}>Check again</LinkButton>
      </Notice>
    );
  }
  if (!run || check.isAfterFailure) return <Notice tone="info">No verdict yet.</Notice>;
  return (
    <Findings
      {...{ run, wantedKind, onKind }}
      isCurrent={state === "done"}
      editor={desk.editor.current!}
      cursorLine={desk.cursorLine}
    />
  );
}
