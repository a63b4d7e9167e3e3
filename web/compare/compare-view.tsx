import type { VNode } from "preact";
import type { ViewProps } from "../shell/opening.js";

export function CompareView({ opening }: ViewProps): VNode {
  return <h2>{opening?.name ?? "Compare"}</h2>;
}
