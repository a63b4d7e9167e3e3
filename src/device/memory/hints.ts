// Advice and prefetch.
import type { Op } from "../../core/plan/op-table.js";
import { validateOp } from "../../core/plan/validate.js";
import type { Span } from "../../core/simulator/index.js";
import { checkOptions, InputError } from "../../core/support/index.js";
import { streamOf, type StreamOption } from "../execution/stream.js";
import type { Runtime } from "../session/runtime.js";
import { streamField } from "../session/scheduler.js";
import { allOf, isEmpty } from "./access.js";

export type Advice = Op<"advise">["advice"];
export type Location = "device" | "host";

export interface AdviceOptions {
  /** The default is the device. */
  location?: Location;
  /** Takes the advice back. */
  unset?: boolean;
}

function hint({ session, backend }: Runtime, target: Span, op: Op<"advise" | "prefetch">): void {
  validateOp(op);
  session.requireOpen();
  if (target.memory.kind === "managed" && !backend.capabilities.concurrentManaged) {
    throw new InputError("Advice and prefetch need concurrent managed access, which this device lacks.");
  }
  if (!isEmpty(allOf(target))) session.apply(op, [target]);
}

export function advise(runtime: Runtime, target: Span, advice: Advice, options: AdviceOptions): void {
  checkOptions("advise", options, ["location", "unset"]);
  hint(runtime, target, { op: "advise", of: target.name, advice, ...options });
}

export function prefetch(runtime: Runtime, target: Span, location: Location, options: StreamOption): void {
  checkOptions("prefetch", options, ["stream"]);
  hint(runtime, target, {
    op: "prefetch",
    of: target.name,
    location,
    stream: streamField(streamOf(runtime, options.stream)),
  });
}
