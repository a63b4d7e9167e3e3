import { CompareView } from "../compare/compare-view.js";
import { LayoutView } from "../layouts/layout-view.js";
import { PackingView } from "../packing/packing-view.js";
import { PlanView } from "../plans/plan-view.js";
import { PropertyView } from "../properties/property-view.js";
import { TraceView } from "../traces/trace-view.js";
import type { OpeningKind } from "./opening.js";

/** Each view's `id` is its address, as in `#traces`, and `kind` is what it opens. */
export const VIEWS = [
  { id: "plans", title: "Plans", kind: "plan", View: PlanView },
  { id: "traces", title: "Traces", kind: "trace", View: TraceView },
  { id: "compare", title: "Compare", kind: "comparison", View: CompareView },
  { id: "layouts", title: "Layouts", kind: "layout", View: LayoutView },
  { id: "packing", title: "Packing", kind: "workload", View: PackingView },
  { id: "properties", title: "Property tests", kind: undefined, View: PropertyView },
] as const;

export type ViewId = (typeof VIEWS)[number]["id"];

export const isViewId = (value: unknown): value is ViewId => VIEWS.some(({ id }) => id === value);

export const viewOf = (kind: OpeningKind): ViewId => VIEWS.find((view) => view.kind === kind)!.id;
