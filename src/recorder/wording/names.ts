// What the ops of a recorded program are called.
import { describeOp } from "../../core/plan/describe.js";
import { bufferOf, type BufferRange } from "../../core/plan/fields.js";
import type { Op, OpName } from "../../core/plan/op-table.js";
import type { Step } from "../../core/simulator/index.js";
import { formatSize, printable, quote } from "../../core/support/index.js";

/** The name of a C++ template's kernel can run to thousands of characters. */
const LONGEST_NAME = 60;
const MOST_LISTED = 2;
const DRIVER_CALL = /^cu[A-Z]/;

/** Any other op goes by its own name. */
const NOUNS: Partial<Record<OpName, string>> = {
  alloc: "allocation",
  block: "allocation",
  addresses: "reservation",
  pages: "creation",
  map: "mapping",
  grant: "change of access",
  unmap: "unmapping",
  write: "upload",
  read: "download",
  fill: "memset",
  call: "kernel",
  callback: "host function",
  launch: "graph launch",
};

function shortened(name: string): string {
  const letters = [...name];
  return printable(letters.length > LONGEST_NAME ? `${letters.slice(0, LONGEST_NAME - 1).join("")}…` : name);
}

export const streamName = (stream: string): string => (stream === "legacy" ? "the default stream" : quote(stream));

export const whereOf = ({ op: { site } }: Step): string => (site ? ` at ${printable(site)}` : "");

/** Such as "kernel produce". A call of the driver's needs no noun. */
function titleOf({ name = "", noun, verdict }: Op<"call">): { noun: string; name: string } {
  const isPlain = DRIVER_CALL.test(name) || (verdict !== undefined && name !== "");
  return { noun: noun === undefined ? (isPlain ? "" : "kernel") : printable(noun), name: shortened(name) };
}

const joined = (...words: (string | false | undefined)[]): string => words.filter(Boolean).join(" ");

/** Names an op for use in a sentence. `article` is used if the op has no name of its own. */
export function actorOf({ op, launch }: Step, article: "a" | "the" = "a"): string {
  const { noun, name } = op.op === "call" ? titleOf(op) : { noun: NOUNS[op.op] ?? op.op, name: "" };
  if (launch) return joined("a graph's", noun, name);
  if (name) return joined(noun && "the", noun, name);
  return joined(article === "a" && /^[aeiou]/.test(noun) ? "an" : article, noun);
}

/** Each buffer once, however many of its ranges there are. The message has the bytes that matter. */
function listed(verb: string, ...lists: (readonly BufferRange[] | undefined)[]): string[] {
  const names = [...new Set(lists.flatMap((ranges = []) => ranges.map(bufferOf)))];
  const rest = names.length > MOST_LISTED ? ` and ${names.length - MOST_LISTED} more` : "";
  return names.length > 0 ? [`${verb} ${names.slice(0, MOST_LISTED).map(shortened).join(", ")}${rest}`] : [];
}

function footprintOf(op: Op<"call" | "callback">): string {
  const certain = [...listed("reads", op.reads), ...listed("writes", op.writes, op.op === "call" ? op.atomics : [])];
  const all = [...certain, ...listed("may touch", op.mayWrite, op.mayRead)];
  return all.length > 0 ? `(${all.join("; ")})` : "";
}

function subjectOf(op: Op): string | undefined {
  // No call allocates a module's variables, and the page that stands for them says nothing of their size.
  if (op.op === "alloc" && op.id.startsWith("device variables")) return `first use of ${shortened(op.id)}`;
  switch (op.op) {
    case "alloc":
    case "block":
    case "addresses":
    case "pages":
      return `${NOUNS[op.op]} of ${shortened(op.id)} (${formatSize(op.bytes)})`;
    case "free":
      return `free of ${shortened(op.id)}`;
    case "fill":
      return `memset of ${shortened(op.to)}`;
    case "copy":
      return `copy of ${shortened(op.from)} to ${shortened(op.to)}`;
    case "read":
      return `the host reads ${shortened(op.from)}`;
    case "write":
      return `the host writes ${shortened(op.to)}`;
    case "call":
      return joined(...Object.values(titleOf(op)), footprintOf(op));
    case "callback":
      return joined(NOUNS.callback, footprintOf(op));
    case "launch":
      return `launch of ${shortened(op.graph)}`;
    default:
      return undefined;
  }
}

/** Drafts are the translator's invention, so a node is described only as "in a graph". */
export function describe(op: Op): string {
  const { stream, into } = op as Op<"call">;
  const isQueued = stream !== undefined && op.op !== "block" && op.op !== "destroy";
  const subject =
    subjectOf(op) ?? describeOp((op.op === "destroy" ? op : { ...op, stream: undefined, into: undefined }) as Op);
  return joined(subject, isQueued && `on ${streamName(stream)}`, into !== undefined && "in a graph");
}
