// How findings are worded for whoever called a Device, and has never seen its plan.
import { streamOf } from "../../core/plan/op-table.js";
import type { OrderFix, Step, Topic, Voice } from "../../core/simulator/index.js";
import { printable, quote } from "../../core/support/index.js";
import { callOf, describeCall, isKernel } from "./calls.js";

const HOW_TO_GET_PLACES = " Open the device with { record: true } to get the file and line of each call.";

/** Advice in the Device API's terms, for the topics whose wording for plans would not fit. */
const ADVICE: Partial<Record<Topic, string>> = {
  "free-later": "Call free() only after the last use, or allocate again and use the new buffer.",
  "keep-graph-memory": "A graph keeps addresses. Keep that memory while the graph is in use, or capture() it again.",
  initialize:
    "Nothing wrote that byte, or it was copied from one that nothing wrote. First upload() to it or fill() it, or read less.",
  pageable: "Use memory from pinned() or register().",
  "not-managed": `Allocate it with { kind: "managed" }, or leave the call out.`,
  align: "Start the view, block or row on such a multiple, or give its arena a larger { align }.",
  "out-of-memory":
    "Free memory first, or ask for less. If the real device is larger, give simulate() its { capacity }.",
  "async-memory": `Allocate it with { kind: "async" }, or leave out { stream }.`,
  "unreturned-memory": `First call synchronize() on the streams of those frees, or allocate this with { kind: "async" } too.`,
  "external-record": "Call record() again, after the graph's launch().",
};

const streamName = (stream: string): string => (stream === "legacy" ? "device.sharedStream" : quote(stream));
const sync = (stream: string): string => `synchronize() on ${streamName(stream)}`;
const record = (stream: string): string => `event = record() on ${streamName(stream)}`;
const wait = (stream: string): string => `wait(event) on ${streamName(stream)}`;

const where = ({ op: { site } }: Step): string => (site ? ` at ${printable(site)}` : "");

function actor({ op, launch }: Step): string {
  if (op.op === "call" && isKernel(op)) return `${launch ? "a graph's" : "the"} kernel ${quote(op.name ?? "")}`;
  return launch ? `a graph's ${callOf(op).replace(/^an /, "")}` : callOf(op);
}

function named(step: Step): string {
  const { op } = step;
  return (
    (op.op === "launch" ? `the launch() of ${quote(op.graph)}` : actor({ ...step, launch: undefined })) + where(step)
  );
}

function order({ earlier, later, by }: OrderFix): string {
  const [first, second] = by === "branch" ? [earlier, later] : [earlier.launch ?? earlier, later.launch ?? later];
  const [from, to] = [streamOf(first.op), streamOf(second.op)];
  const unordered = `Nothing orders ${named(first)} before ${named(second)}.`;
  // The private stream does work that looks immediate to the program, so there too the fix is a wait by the host.
  if (by === "host" || to === "private") return `${unordered} Add ${sync(from)} between them, or await its whenDone().`;
  return `${unordered} Between them${by === "branch" ? ", in the capture" : ""}, add ${record(from)} and ${wait(to)}.`;
}

export function deviceVoice(isRecording: boolean): Voice {
  return {
    sync,
    record: (_, stream) => record(stream),
    wait: (_, stream) => wait(stream),
    free: () => "Call its free(), or declare it with `using`.",
    shorten: "Shorten the range, or make the buffer larger.",
    matchLengths: "Copy a view, or make both ends equally long.",
    leaked: "was not freed",
    device: {
      call: callOf,
      describe: describeCall,
      actor,
      where,
      order,
      join: (from, to) => `Before the capture's function returns, add ${record(from)} and ${wait(to)}.`,
      advice: ADVICE,
      postscript: isRecording ? "" : HOW_TO_GET_PLACES,
    },
  };
}
