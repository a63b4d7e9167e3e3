// From each entry of a log of calls to the part that handles it.
import type { Entry } from "../log/reader.js";
import { graphHandlers } from "./entries/graphs.js";
import { memoryHandlers } from "./entries/memory.js";
import { noticeHandlers } from "./entries/notices.js";
import { orderHandlers } from "./entries/order.js";
import { standInHandlers } from "./entries/without-gpu.js";
import { workHandlers } from "./entries/work.js";
import type { GraphInstance } from "./graphs/instance.js";
import { CapturePrologue } from "./order/capture-prologue.js";
import type { Parts } from "./parts.js";

/** With the field `node`, an entry of one of these is a graph's node. */
const NODE_ACTIONS = new Set([
  "kernel",
  "copy",
  "fill",
  "callback",
  "record",
  "wait",
  "alloc-async",
  "free-async",
  "other-node",
]);

export function translatorOf(parts: Parts): (entry: Entry) => void {
  const { plan, sites, streams, nodes, kernels, counts, failures } = parts;
  const instances = new Map<number, GraphInstance>();
  const prologue = sites.language === "python" ? new CapturePrologue(streams) : undefined;
  const handlers = new Map(
    [
      memoryHandlers(parts),
      orderHandlers(parts),
      workHandlers(parts),
      graphHandlers(parts, instances),
      noticeHandlers(parts),
      standInHandlers(parts),
    ].flatMap((each) => Object.entries(each)),
  );

  return (entry) => {
    const { action, call, fields } = entry;
    plan.site = sites.of(fields.place);
    if (call !== undefined && action !== "other" && !nodes.isListing(fields.thread)) {
      counts.calls++;
      failures.noteCall(entry);
    }
    if (action === "end-capture" && fields.hasEnded && nodes.openCaptures > 0) nodes.openCaptures--;
    if (fields.status) {
      if (!instances.get(fields.id)?.explainFailure(entry)) failures.report(entry);
    } else if (fields.node && NODE_ACTIONS.has(action)) {
      nodes.note(entry, plan.site, action === "kernel" ? kernels.takeOperands(entry) : []);
    } else {
      prologue?.note(entry);
      handlers.get(action)?.(fields, entry);
    }
  };
}
