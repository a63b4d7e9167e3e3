import type { VNode } from "preact";

/** A long dotted name, path or call, which wraps between its parts and not in the middle of a word. */
export function Wrappable({ text }: { text: string }): VNode {
  return <>{text.split(/(?<=[./\\(])/).map((part, at) => [at > 0 && <wbr />, part])}</>;
}
