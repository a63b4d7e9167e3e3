// The wording of races and of reads of undefined bytes.
import type { Op, OpName } from "../plan/op-table.js";
import { quote } from "../support/index.js";
import { Fault } from "./findings.js";
import { advice, type OrderFix, programWords, type RacingSide, type Reuse, type Voice } from "./fixes.js";
import { type Block, Piece, sharedBytes, type Span } from "./memory/blocks.js";
import { overwriteOf, PlacedBlock } from "./memory/placed-blocks.js";
import type { Step } from "./step.js";
import { hasUndefinedBytes, isPossible, type Race, type Work } from "./work.js";

export type RaceKind = "race" | "possible-race";

/** Any other op goes by its own name. */
const NOUNS: Partial<Record<OpName, string>> = { alloc: "allocation", write: "upload", read: "download" };

export function actorOf(step: Step, voice: Voice): string {
  const words = programWords(voice);
  if (words) return words.actor(step);
  const { op, launch } = step;
  const noun = NOUNS[op.op] ?? op.op;
  if (launch) return `a graph's ${noun}`;
  return `${/^[aeiou]/.test(noun) ? "an" : "a"} ${noun}`;
}

export function raceFix(later: Step, earlier: Step, by: RacingSide, reuse?: Reuse): OrderFix {
  return { kind: "order", earlier, later, by, reuse };
}

/** The clause that ends the message of a race, which is empty for a certain one. */
export function whichIsAGuess(earlier: boolean, later: boolean): string {
  if (earlier === later) return earlier ? "; both accesses are guesses" : "";
  return `; the ${earlier ? "earlier" : "later"} access is a guess`;
}

const isAssumed = ({ op }: Step): boolean => (op as Op<"call">).assumed === true;

/** The clause that ends a finding's message if any of these kernels did not run, so that its accesses were assumed. */
function whichIsAssumed(...steps: Step[]): string {
  const assumed = steps.filter(isAssumed).length;
  if (assumed === 0) return "";
  const who = assumed > 1 ? "the kernels did not run, and each" : "the kernel did not run, and";
  return `; ${who} is taken to touch the whole of a buffer whose start it was given`;
}

/**
 * The freed block whose bytes were reused, if that explains the race. A graph uses its scratch blocks long after their
 * free, so such a free explains no race with a launch.
 */
function reuseOf({ conflict: { access }, span: { block } }: Race, by: RacingSide): Reuse | undefined {
  const { through } = access;
  if (!(through instanceof PlacedBlock) || !(block instanceof PlacedBlock)) return undefined;
  const { name, created, freed, isPrivate } = through;
  if (!freed || freed.line > block.line || (isPrivate && access.step.launch && by !== "branch")) return undefined;
  return { earlier: { name, created, freed }, laterName: block.name };
}

export function raceFault(race: Race, later: Step, by: RacingSide): Fault<RaceKind> {
  const { conflict, span, isWrite } = race;
  const earlier = conflict.access.step;
  const reuse = reuseOf(race, by);
  const message = (voice: Voice): string => {
    const name = quote(span.name);
    const freeing = `${by === "host" ? "the host" : "a stream"} frees ${name}`;
    const touching = `${by === "host" ? "the host" : actorOf(later, voice)} ${isWrite ? "writes" : "reads"} ${name}`;
    const rival =
      earlier.op.op === "alloc"
        ? "its stream may not have allocated it yet"
        : `${actorOf(earlier, voice)} may still be ${conflict.wasWrite ? "writing" : "reading"} it`;
    const base = span.block.offset - (span instanceof Piece ? span.mapping.start : 0);
    const owner = span.name === span.block.name ? "" : ` of ${quote(span.block.name)}`;
    const bytes = `bytes ${conflict.start - base}..${conflict.end - base}${owner}`;
    const cause = reuse && voice.recorded ? `: ${voice.recorded.reused(reuse)}` : "";
    const doubt = whichIsAGuess(race.rivalIsGuess, span.isGuess) || whichIsAssumed(earlier, later);
    return `${later.op.op === "free" ? freeing : touching} while ${rival} (${bytes})${cause}${doubt}`;
  };
  const origins = [...(reuse ? [reuse.earlier.created, reuse.earlier.freed] : []), span.block.created];
  const kind = isPossible(race) ? "possible-race" : "race";
  return new Fault(kind, message, raceFix(later, earlier, by, reuse), [earlier], origins);
}

const readerOf = (reader: Step, voice: Voice): string =>
  reader.op.op === "read" ? "the host" : actorOf(reader, voice);

export function uninitializedFault(span: Span, reader: Step): Fault {
  const { block } = span;
  const contents = span.load();
  const first = contents.firstUndefined();
  const offset = span.offset - block.offset + first;
  const origin = contents.sourceAt(first) as Block;
  const unwritten =
    "Nothing wrote that byte, or it was copied from one that nothing wrote. Write or fill it first, or read less.";
  const copied = `It was copied from a byte of ${quote(origin.name)} that nothing wrote. Write or fill that before the copy.`;
  return new Fault(
    "uninitialized-read",
    (voice) =>
      `${readerOf(reader, voice)} reads ${quote(span.name)}, but byte ${offset} of ${quote(block.name)} is undefined` +
      whichIsAssumed(reader),
    origin === block || origin.created.op.op === "pages"
      ? advice("initialize", unwritten)
      : advice("initialize-source", copied),
    [block.created, origin.created],
  );
}

function overwrittenFault(span: Span, reader: Step): Fault | undefined {
  const overwrite = overwriteOf(span);
  if (!overwrite) return undefined;
  const { start, end, owner, written } = overwrite;
  const { block } = span;
  return new Fault(
    "stale-graph",
    (voice) =>
      `${readerOf(reader, voice)} reads ${quote(span.name)}, but ${actorOf(written!, voice)} has overwritten ` +
      `bytes ${start - block.offset}..${end - block.offset} of ${quote(block.name)} as ${quote(owner.name)}`,
    advice(
      "graph-scratch",
      "A graph goes on using the blocks that were made in its capture, even after they are freed. Give their bytes " +
        "to nothing that must outlast a launch.",
    ),
    [written!, owner.created, block.created],
  );
}

/** Whether `inputFault` could report a read of these bytes. */
export const isBadInput = (span: Span): boolean => hasUndefinedBytes(span) || overwriteOf(span) !== undefined;

/**
 * A kernel whose accesses are assumed may read only a part, or write before it reads. So its read is certainly bad only
 * if every byte is undefined and the buffer is not also its output.
 */
function mustReadUndefined(span: Span, writes: readonly Span[]): boolean {
  const isOwnOutput = (written: Span): boolean => !written.isAtomic && sharedBytes(written, span) > 0;
  return hasUndefinedBytes(span) && span.load().isAllUndefined && !writes.some(isOwnOutput);
}

/** What is wrong with the bytes that work reads, if anything. A copy only carries undefined bytes along. */
export function inputFault({ reads, writes, output }: Work, step: Step): Fault | undefined {
  for (const span of reads) {
    const fault = overwrittenFault(span, step);
    if (fault) return fault;
  }
  const span =
    reads.length > 0 &&
    output !== "copy" &&
    reads.find(isAssumed(step) ? (each) => mustReadUndefined(each, writes) : hasUndefinedBytes);
  return span ? uninitializedFault(span, step) : undefined;
}
