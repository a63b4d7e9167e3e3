// What to do about a finding, as data. A `Voice` words it for a plan, a recorded program or the Device API.
import { draftOf, type Op, streamOf } from "../plan/op-table.js";
import { quote } from "../support/index.js";
import type { Step } from "./step.js";

/** Who makes the later of two accesses; "branch" is a node of a graph that races with another of its nodes. */
export type RacingSide = "host" | "stream" | "branch";

/** A block that was freed, and the one that then got its bytes. */
export interface Reuse {
  readonly earlier: { readonly name: string; readonly created: Step; readonly freed: Step };
  readonly laterName: string;
}

/** Two ops that need an order. */
export interface OrderFix {
  readonly kind: "order";
  readonly earlier: Step;
  readonly later: Step;
  readonly by: RacingSide;
  readonly reuse?: Reuse;
}

/** The pieces of advice that are worded differently for a program than for a plan. */
export type Topic =
  | ("free-later" | "keep-graph-memory" | "graph-scratch" | "free-graph-memory" | "initialize" | "initialize-source")
  | ("map" | "grant" | "unmap" | "whole-mappings" | "pageable" | "not-managed" | "align" | "out-of-memory")
  | ("async-memory" | "unreturned-memory" | "begin-capture" | "end-capture" | "same-thread" | "thread-local")
  | ("external-record" | "not-external" | "one-mapping");

/** Plain text is advice that is the same for everyone. */
export type Fix =
  | string
  | OrderFix
  | { readonly kind: "advice"; readonly topic: Topic; readonly forPlans: string }
  | { readonly kind: "join"; readonly from: string; readonly to: string }
  | { readonly kind: "free"; readonly name: string }
  | { readonly kind: "shorten" | "match-lengths" };

export const advice = (topic: Topic, forPlans: string): Fix => ({ kind: "advice", topic, forPlans });

/** The words for someone who wrote a program, and has never seen the plan that was recorded from it. */
export interface RecordedWords {
  /** An op as the subject of a sentence, such as "the kernel produce". */
  actor(step: Step): string;
  /** What follows a verb to say where an op stands, such as " at train.py:7". It may be empty. */
  where(step: Step): string;
  /** The text of a place. */
  describe(op: Op): string;
  /** A clause that ends the message of a race. */
  reused(reuse: Reuse): string;
  order(fix: OrderFix): string;
  readonly advice: Readonly<Record<Topic, string>>;
}

/** The words for someone who called a Device. Its findings keep a plan's places, so that its saved plan agrees. */
export interface DeviceWords {
  /** What the program did, such as "copyFrom()". */
  call(op: Op): string;
  /** The text of a place. */
  describe(op: Op): string;
  /** As in `RecordedWords`. */
  actor(step: Step): string;
  where(step: Step): string;
  order(fix: OrderFix): string;
  join(from: string, to: string): string;
  /** Any other topic is worded as for a plan. */
  readonly advice: Readonly<Partial<Record<Topic, string>>>;
  /** What ends every fix. It may be empty. */
  readonly postscript: string;
}

export interface Voice {
  sync(stream: string): string;
  record(event: string, stream: string): string;
  wait(event: string, stream: string): string;
  /** `free`, `shorten` and `matchLengths` are whole sentences. */
  free(name: string): string;
  readonly shorten: string;
  readonly matchLengths: string;
  /** Follows the name of a leak. */
  readonly leaked: string;
  /** Set for a recorded program. Its findings also show where their memory came from. */
  readonly recorded?: RecordedWords;
  readonly device?: DeviceWords;
}

/** Undefined for the author of a plan. */
export const programWords = (voice: Voice): RecordedWords | DeviceWords | undefined => voice.recorded ?? voice.device;

export const PLAN_VOICE: Voice = {
  sync: (stream) => `{"op":"sync","stream":${quote(stream)}}`,
  record: (event, stream) => `{"op":"record","event":"${event}","stream":${quote(stream)}}`,
  wait: (event, stream) => `{"op":"wait","event":"${event}","stream":${quote(stream)}}`,
  free: (name) => `Add {"op":"free","id":${quote(name)}}.`,
  shorten: "Offsets and lengths count bytes, not elements. Shorten the range, or make the buffer larger.",
  matchLengths: `Give "bytes", or make both ends equally long.`,
  leaked: "is still live at the end",
};

/** Follows a verb: `was freed${whereOf(step, voice)}`. */
export const whereOf = (step: Step, voice: Voice): string =>
  programWords(voice)?.where(step) ?? ` on line ${step.line}`;

function spellOrder({ earlier, later, by }: OrderFix, voice: Voice): string {
  const [first, second] = [earlier.launch ?? earlier, by === "branch" ? later : (later.launch ?? later)];
  const unordered = `Nothing orders line ${first.line} before line ${second.line}.`;
  const [from, to] = [streamOf(first.op), streamOf(second.op)];
  if (draftOf(second.op) !== undefined) return `${unordered} Name the one in the other's "after".`;
  if (by === "host") return `${unordered} Add ${voice.sync(from)} between them.`;
  return `${unordered} Between them, add ${voice.record("done", from)} and ${voice.wait("done", to)}.`;
}

export function spell(fix: Fix, voice: Voice): string {
  if (typeof fix === "string") return fix;
  switch (fix.kind) {
    case "order":
      return programWords(voice)?.order(fix) ?? spellOrder(fix, voice);
    case "advice":
      return programWords(voice)?.advice[fix.topic] ?? fix.forPlans;
    case "join":
      return (
        voice.device?.join(fix.from, fix.to) ??
        `Before this line, add ${voice.record("join", fix.from)} and ${voice.wait("join", fix.to)}.`
      );
    case "free":
      return voice.free(fix.name);
    case "shorten":
      return voice.shorten;
    case "match-lengths":
      return voice.matchLengths;
  }
}
