import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { AlertArea } from "../ui/alert.js";

/** The place of one view. Its children are made when it is first shown, and then keep their state while it is hidden. */
export function Panel({ id, shown, children }: { id: string; shown: boolean; children: ComponentChildren }): VNode {
  const [visits] = useState({ any: false });
  visits.any ||= shown;
  return (
    <div role="tabpanel" class="stack" id={`view-${id}`} aria-labelledby={`tab-${id}`} hidden={!shown} tabIndex={-1}>
      {visits.any && <AlertArea>{children}</AlertArea>}
    </div>
  );
}
