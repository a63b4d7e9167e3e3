import type { ComponentChildren, RefObject, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { IconButton } from "../../ui/icon.js";
import { Card } from "../../ui/parts.js";

/** Two sheets would lie on top of each other, so the one that opens closes the other. */
let openSheet: RefObject<() => void> | undefined;

/**
 * Tells of what is picked, along the bottom of the window. While it is open the page scrolls as if the window ended
 * above it (see picked.css), so `scrollIntoView` brings a thing out from under it.
 */
export function PickedSheet(props: {
  title: string;
  /** Buttons that pick something else. */
  tools: ComponentChildren;
  onClose: () => void;
  children: ComponentChildren;
}): VNode {
  const close = useRef(props.onClose);
  close.current = props.onClose;
  useEffect(() => {
    openSheet?.current?.();
    openSheet = close;
    const onKeyDown = ({ key }: KeyboardEvent): void => void (key === "Escape" && close.current());
    addEventListener("keydown", onKeyDown);
    return () => {
      removeEventListener("keydown", onKeyDown);
      if (openSheet === close) openSheet = undefined;
    };
  }, []);
  const tools = (
    <>
      {props.tools}
      <IconButton icon="close" label="Close the details" onClick={props.onClose} />
    </>
  );
  return (
    <Card title={props.title} class="picked" tools={tools}>
      <div class="body scrolls" tabIndex={0}>
        {props.children}
      </div>
    </Card>
  );
}
