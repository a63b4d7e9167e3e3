// Carries out a command's accesses, waits and signals. It is the same for every op.
import { aliasFault } from "./aliases.js";
import type { Command } from "./command.js";
import { type AnyFault, graverFault, isWarning } from "./findings.js";
import { markOf } from "./graphs/capture.js";
import type { Stream } from "./handles.js";
import { inputFault, raceFault } from "./hazards.js";
import type { Span } from "./memory/blocks.js";
import { requireClearOfScopes, requireReadable } from "./ops/access-rules.js";
import { requireLive } from "./ops/buffers.js";
import { forbidGraphMemory, requireUsableStream } from "./ops/capture-rules.js";
import { addNode, edgesOf } from "./ops/nodes.js";
import type { ReadValue } from "./report.js";
import type { State } from "./state.js";
import { inlineSourceFault, pageableSourceFault } from "./uploads.js";
import { type Accesses, changeBytes, NO_SPANS, noteAccesses, raceOf } from "./work.js";

/** A kernel may be given a buffer's address and read none of it. */
const isOnlyNamed = ({ kind }: Command, { bytes, block }: Span): boolean =>
  bytes === 0 && block.bytes > 0 && (kind === "call" || kind === "launch");

/** Throws if the command may not touch its bytes now. Gives the accesses that are still to be checked for races. */
function allowed(state: State, command: Command): Accesses {
  const { stream, step } = command;
  if (stream && state.captures.size > 0) {
    requireUsableStream(state, stream);
    forbidGraphMemory(state, command);
  }
  const unchecked = command.kind === "launch" ? command.subject.launches.unchecked() : undefined;
  if (unchecked)
    for (const span of [...unchecked.reads, ...unchecked.writes])
      if (span.block.missing && !span.isGuess) requireLive(span);
  if (!state.openScopes.isEmpty) requireClearOfScopes(state, unchecked ?? command);
  for (const span of unchecked?.inputs ?? command.reads)
    if (!span.isGuess && !isOnlyNamed(command, span)) requireReadable(span.block, step);
  return unchecked ?? command;
}

function hostFault(state: State, command: Command): AnyFault | undefined {
  const { step, reads, writes } = command;
  const race = raceOf(writes[0] ?? reads[0], state.order.host, writes.length > 0);
  const busy = state.managedGate?.pass(command, state.order.host, step);
  return graverFault(race && raceFault(race, step, "host"), busy);
}

function streamFault(state: State, command: Command, { timeline }: Stream): AnyFault | undefined {
  const { step, writes, isStaged } = command;
  const race = noteAccesses(isStaged ? { reads: NO_SPANS, writes } : command, timeline, step);
  const busy = state.managedGate?.pass(command, timeline, step);
  return graverFault(race && raceFault(race, step, "stream"), graverFault(aliasFault(command, step), busy));
}

/** Places the command in the order of the streams, and reports its races and bad inputs. */
function admit(state: State, command: Command, accesses: Accesses): void {
  const { stream, step, reads, writes, waits, signals } = command;
  if (!stream && reads.length + writes.length === 0) return;
  if (command.isStaged) state.order.hostWaitsForStream(stream!.timeline);
  const early =
    command.kind === "copy"
      ? (pageableSourceFault(command, state.order.host, step) ??
        inlineSourceFault(command, stream!.timeline, state.hasPreferredHost))
      : undefined;
  if (stream) {
    state.order.advance(stream.timeline, !waits && !signals, command.legacyWaits);
    if (waits?.moment) stream.timeline.waitFor(waits.moment);
    if (signals) signals.moment = state.order.momentToRecord(stream.timeline);
  }
  if (command.kind === "launch") return command.subject.admit(stream!, step, accesses);
  const misordered = stream ? streamFault(state, command, stream) : hostFault(state, command);
  const fault = graverFault(misordered, early);
  if (fault) state.report(fault, step);
  const badInput = (!fault || isWarning(fault)) && inputFault(command, step);
  if (badInput) state.report(badInput, step);
}

function complete(state: State, command: Command, { writes }: Accesses): void {
  if (command.kind === "launch") command.subject.launches.complete();
  else changeBytes(command);
  for (const { block, bytes } of writes) if (block.spoiled && bytes === block.bytes) block.spoiled = false;

  const { hostWaits } = command;
  if (hostWaits === undefined) return;
  if (hostWaits === "everything") state.order.hostWaitsForAll();
  else if ("timeline" in hostWaits) state.order.hostWaitsForStream(hostWaits.timeline);
  else if ("gpu" in hostWaits) state.order.hostWaitsForContext(hostWaits);
  else if (hostWaits.moment) state.order.hostWaitsFor(hostWaits.moment);
}

export function execute(state: State, command: Command): ReadValue | void {
  command.raced = state.raced;
  return state.executor?.execute(command);
}

export function carryOut(state: State, command: Command): ReadValue | void {
  const { stream, waits, reads, writes } = command;
  // Most ops that only name things have no effect at all.
  if (!stream && !command.hostWaits && reads.length + writes.length === 0) return execute(state, command);
  // A wait for a captured event brings its stream into that capture.
  const capture = (command.capture = markOf(waits)?.capture ?? state.captureOn(stream));
  if (capture) {
    forbidGraphMemory(state, command);
    if (capture.mode === "draft") command.after = edgesOf(state, command.op, capture);
    execute(state, command);
    return addNode(state, command, capture);
  }

  const accesses = allowed(state, command);
  // Work that can race is admitted first, since the executor must know of a race before it acts. If the executor then
  // throws, the work still counts as queued, which can cause a false race but never hides one. Other ops are admitted
  // afterwards, so that a wait which failed orders nothing.
  const mayRace = command.kind !== "alloc" && (command.kind === "launch" || reads.length + writes.length > 0);
  if (mayRace) admit(state, command, accesses);
  const seen = execute(state, command);
  if (!mayRace) admit(state, command, accesses);
  complete(state, command, accesses);
  return seen;
}
