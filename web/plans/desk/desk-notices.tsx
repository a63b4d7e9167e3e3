import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Notice } from "../../ui/notice.js";
import { SetAside } from "../../ui/set-aside.js";
import { LinkButton } from "../../ui/link-button.js";
import { discard, isEdited, loadBeside, nameOf, type Plan } from "./desk-state.js";
import type { KeptPlan } from "./kept-desk.js";
import type { Start } from "./start.js";
import type { DeskInEditor } from "./use-desk.js";

function describeLoss({ name, isEdited }: KeptPlan): string {
  const loss = isEdited ? "Your edits of it are lost, unless you saved them." : "Open it again.";
  return `${name} was too long for the browser to keep. ${loss}`;
}

function describeRisk(plan: Plan): string {
  const advice = isEdited(plan) ? "Save it before you leave this page." : "After a reload, open it again.";
  return `The browser has no room to keep ${nameOf(plan)}. ${advice}`;
}

/** Says what the browser did not keep, and gives the ways back to plans that have left the editor. */
export function DeskNotices(props: { desk: DeskInEditor; start: Start; showAttached?: () => void }): VNode {
  const { desk, start, showAttached } = props;
  const { plan, aside, editor, unkept } = desk;
  const [closed, setClosed] = useState<readonly string[]>([]);
  const isReopened = ({ name, isEdited }: KeptPlan): boolean => !isEdited && name === plan.source.name;
  const isInPage = ({ origin, isEdited }: KeptPlan): boolean => !isEdited && origin === "attachment";
  const isAtStart = plan.source === start.desk.plan.source;
  const losses = start.textless.filter((each) => (isAtStart || each.isEdited) && !isReopened(each) && !isInPage(each));
  const warnings = new Set([...losses.map(describeLoss), ...unkept.map(describeRisk)]);
  return (
    <>
      {[...warnings]
        .filter((warning) => !closed.includes(warning))
        .map((warning) => (
          <Notice key={warning} tone="warn" onClose={() => setClosed([...closed, warning])}>
            {warning}
          </Notice>
        ))}
      {aside.map((each) => (
        <SetAside
          name={nameOf(each)}
          lines={each.doc.lines}
          onBack={() => loadBeside(editor.current!, each)}
          onDiscard={() => discard(editor.current!, each)}
        />
      ))}
      {showAttached && (
        <Notice tone="info">
          This is not the {start.attached?.name} that came with the page.{" "}
          <LinkButton onClick={showAttached}>Show the original</LinkButton>
        </Notice>
      )}
    </>
  );
}
