import { type ComponentChildren, createContext, createPortal, type VNode } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import { Notice } from "./notice.js";

const Area = createContext<HTMLElement | null>(null);

/** How many times files have been opened. Each time closes the alerts, so that errors about earlier files do not pile up. */
export const OpenedCount = createContext(0);

/** Gathers the alerts of its children at the bottom of the window, one above another. */
export function AlertArea({ children }: { children: ComponentChildren }): VNode {
  const [area, setArea] = useState<HTMLElement | null>(null);
  return (
    <Area.Provider value={area}>
      {children}
      <div class="alerts" ref={setArea} />
    </Area.Provider>
  );
}

/** An error that is in view however far the page is scrolled. */
export function Alert(props: { onClose: () => void; children: ComponentChildren }): VNode | null {
  const area = useContext(Area);
  const count = useContext(OpenedCount);
  const [countWhenShown] = useState(count);
  useLayoutEffect(() => void (count !== countWhenShown && props.onClose()), [count]);
  return area && createPortal(<Notice tone="bad" {...props} />, area);
}
