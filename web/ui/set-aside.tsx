import type { VNode } from "preact";
import { LinkButton } from "./link-button.js";
import { Notice } from "./notice.js";
import { plural } from "./numbers.js";

/** A text of the user's that is kept, but is not in the editor. */
export function SetAside(props: { name: string; lines: number; onBack: () => void; onDiscard: () => void }): VNode {
  return (
    <Notice tone="info">
      Your {props.name}, of {plural(props.lines, "line")}, is set aside.{" "}
      <LinkButton onClick={props.onBack}>Go back to it</LinkButton>
      {" · "}
      <LinkButton onClick={props.onDiscard}>Discard it</LinkButton>
    </Notice>
  );
}
