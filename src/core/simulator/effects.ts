// Carries out a command's accesses, waits and signals. It is the same for every op.
import type { Command } from "./command.js";
import { raceFault, undefinedInput } from "./hazards.js";
import { requireClearOfScopes, requireReadable } from "./ops/access-rules.js";
import { requireLive } from "./ops/buffers.js";
import { forbidGraphMemory, requireUsableStream } from "./ops/capture-rules.js";
import type { ReadValue } from "./report.js";
import type { State } from "./state.js";
import { type Accesses, changeBytes, noteAccesses, raceOf } from "./work.js";

/** Throws if the command may not touch its bytes now. Gives the accesses that are still to be checked for races. */
function allowed(state: State, command: Command): Accesses {
  const { stream, step } = command;
  if (stream && state.captures.size > 0) {
    requireUsableStream(state, stream);
    if (command.kind !== "launch")
      for (const span of [...command.reads, ...command.writes]) forbidGraphMemory(state, span);
  }
  const unchecked = command.kind === "launch" ? command.subject.launches.unchecked() : undefined;
  if (unchecked) for (const span of [...unchecked.reads, ...unchecked.writes]) requireLive(span);
  if (!state.openScopes.isEmpty) requireClearOfScopes(state, unchecked ?? command);
  for (const span of unchecked?.inputs ?? command.reads) requireReadable(span.block, step);
  return unchecked ?? command;
}

/** Gives the command its place in the order of things, and reports what is wrong with it there. */
function admit(state: State, command: Command, accesses: Accesses): void {
  const { stream, step, reads, writes, waits, signals } = command;
  if (stream) {
    state.order.advance(stream.timeline, !waits && !signals);
    if (waits) stream.timeline.waitFor(waits.moment!);
    if (signals) signals.moment = stream.timeline.now();
  }
  if (command.kind === "launch") return command.subject.launches.admit(stream!.timeline, step, accesses, state.report);
  if (reads.length === 0 && writes.length === 0) return;
  const race = stream
    ? noteAccesses(command, stream.timeline, step)
    : raceOf(writes[0] ?? reads[0], state.order.host, writes.length > 0);
  const fault = race ? raceFault(race, step, stream ? "stream" : "host") : undefinedInput(command, step);
  if (fault) state.report(fault, step);
}

function complete(state: State, command: Command, { writes }: Accesses): void {
  if (command.kind === "launch") command.subject.launches.complete(state.report);
  else changeBytes(command);
  for (const { block, bytes } of writes) if (block.spoiled && bytes === block.bytes) block.spoiled = false;

  const { hostWaits } = command;
  if (hostWaits === undefined) return;
  if (hostWaits === "everything") state.order.hostWaitsForAll();
  else if ("timeline" in hostWaits) state.order.hostWaitsForStream(hostWaits.timeline);
  else state.order.hostWaitsFor(hostWaits.moment!);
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
  const capture = (command.capture = waits?.captured?.capture ?? state.captureOn(stream));
  if (capture) {
    execute(state, command);
    if (!command.signals) capture.record(command, stream!, waits?.captured?.node);
    state.captures.set(stream!, capture);
    return;
  }

  const accesses = allowed(state, command);
  // The executor must know of a race before it acts. If it then throws, the work changes no byte but still counts as
  // queued, which can cost a false race and never hides one. What only orders must not count unless it was done.
  const mayRace = command.kind !== "alloc" && (command.kind === "launch" || reads.length + writes.length > 0);
  if (mayRace) admit(state, command, accesses);
  const seen = execute(state, command);
  if (!mayRace) admit(state, command, accesses);
  complete(state, command, accesses);
  return seen;
}
