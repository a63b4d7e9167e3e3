import type { VNode } from "preact";
import type { ViewProps } from "../shell/opening.js";

export function PackingView({ opening }: ViewProps): VNode {
  return <h2>{opening?.name ?? "Packing"}</h2>;
}
