import { quote } from "../support/index.js";
import type { Op } from "./op-table.js";

const MOST_LISTED = 4;

const bare = (name: string): string => quote(name).slice(1, -1);

function list(names: readonly string[] = []): string {
  const shown = names.slice(0, MOST_LISTED).map(bare).join(", ");
  return names.length > MOST_LISTED ? `${shown} and ${names.length - MOST_LISTED} more` : shown;
}

function subjectOf(op: Op): string {
  switch (op.op) {
    case "alloc":
    case "arena":
      return `${bare(op.id)} (${op.bytes} B${op.kind ? `, ${op.kind}` : ""})`;
    case "reserve":
      return `${list(op.ids)} from ${bare(op.arena)}`;
    case "view":
      return `${bare(op.id)} of ${bare(op.of)}`;
    case "free":
    case "stream":
    case "context":
      return bare(op.id);
    case "write":
    case "fill":
      return bare(op.to);
    case "read":
      return bare(op.from);
    case "copy":
      return `${bare(op.from)} → ${bare(op.to)}`;
    case "kernel":
      return `(${list(op.reads)}) → (${list(op.writes)})`;
    case "call":
      return `${bare(op.name ?? "")}(${list(op.reads)}) → (${list(op.writes)})`;
    case "advise":
      return `${bare(op.of)} ${op.unset ? "not " : ""}${op.advice}`;
    case "prefetch":
      return `${bare(op.of)} to the ${op.location ?? "device"}`;
    case "record":
    case "wait":
    case "sync":
      return bare(op.event ?? "");
    case "capture":
      return "";
    case "end-capture":
    case "launch":
      return bare(op.graph);
    case "stamp":
      return `${bare(op.id)} of ${list(op.of)}`;
    case "check":
      return bare(op.stamp);
    case "destroy":
      return bare(op.stream ?? op.event ?? op.graph ?? op.stamp ?? op.scope ?? "");
  }
}

/** An op in a few printable words, such as `copy logits → staging on "side"`. */
export function describeOp(op: Op): string {
  const stream = "stream" in op && op.op !== "destroy" ? op.stream : undefined;
  return [op.op, subjectOf(op), stream === undefined ? "" : `on ${quote(stream)}`].filter(Boolean).join(" ");
}
