import type { ComponentChildren, VNode } from "preact";
import { Icon, IconButton } from "./icon.js";

type Tone = "good" | "info" | "warn" | "bad";

export function Notice(props: { tone: Tone; onClose?: () => void; children: ComponentChildren }): VNode {
  const { tone, onClose, children } = props;
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon name={tone} />
      <div>{children}</div>
      {onClose && <IconButton icon="close" label="Close" onClick={onClose} />}
    </div>
  );
}
