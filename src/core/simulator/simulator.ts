import type { Extents } from "../extents/extents.js";
import type { Op, OpName } from "../plan/op-table.js";
import { count, onLine, quote } from "../support/index.js";
import type { Command, Payload } from "./command.js";
import { carryOut } from "./effects.js";
import { Fault, findingOf } from "./findings.js";
import { advice, PLAN_VOICE } from "./fixes.js";
import type { Stream } from "./handles.js";
import { Arena, type Block, type Span } from "./memory/blocks.js";
import { SKIPPED } from "./names.js";
import { illegalInCapture } from "./ops/capture-rules.js";
import { discardCapture } from "./ops/captures.js";
import type { Rule } from "./ops/rule.js";
import { RULES } from "./ops/rules.js";
import { skip } from "./ops/skipping.js";
import type { Finding, RunStatistics } from "./report.js";
import { type SimulatorOptions, State } from "./state.js";
import type { Step } from "./step.js";

/** A `Map` is faster than an object's properties when the key differs from call to call. */
const rules = new Map(Object.entries(RULES)) as Map<OpName, Rule<OpName>>;

/** Applies ops one at a time, and answers questions about the resulting state. */
export class Simulator {
  /** Callers may read this, but only ops change it. */
  readonly state: State;
  private ops = 0;

  constructor(options: SimulatorOptions = {}) {
    this.state = new State(options);
  }

  /**
   * Applies a valid op, and returns its command unless it was skipped. A finding goes into `state.findings`; bad input
   * throws an `InputError` and changes nothing.
   */
  apply(op: Op, line: number, payload?: Payload): Command | undefined {
    const { state } = this;
    const step = { op, line };
    let command: Command | undefined;
    try {
      const rule = rules.get(op.op)!;
      command = rule.resolve(state, op, step, payload) as Command;
      command.payload = payload;
      const seen = carryOut(state, command);
      rule.commit?.(state, command, seen);
    } catch (thrown) {
      this.refuse(step, thrown);
      command = undefined;
    }
    this.ops++;
    state.options.listener?.applied(step, command);
    return command;
  }

  /** Adds the findings that only the end of a plan shows, and sorts them all by line. No op may follow. */
  finish({ leaks = false }: { leaks?: boolean } = {}): readonly Finding[] {
    const { state } = this;
    for (const capture of state.openCaptures()) {
      const fix = advice("end-capture", `End it with {"op":"end-capture"} on ${quote(capture.origin.name)}.`);
      state.report(illegalInCapture("this capture is still open at the end", [], fix), capture.began);
      discardCapture(state, capture, capture.began);
    }
    for (const draft of [...state.drafts.values()]) discardCapture(state, draft, draft.began);
    for (const leak of leaks ? this.leaksAmong(state.liveBlocks()) : []) state.findings.push(leak);
    this.dispose();
    return state.findings.sort((first, second) => first.line - second.line);
  }

  /** The leak findings for these live blocks, and for the live streams and events that must be freed. */
  leaksAmong(blocks: Iterable<Block>): Finding[] {
    const { voice = PLAN_VOICE } = this.state.options;
    const leaks = [...blocks].flatMap(({ name, bytes, mustFree, created }) => {
      const message = `${quote(name)} (${count(bytes, "byte")}) ${voice.leaked}`;
      return mustFree ? [findingOf(new Fault("leak", message, { kind: "free", name }), created, voice)] : [];
    });
    for (const [handle, created] of this.state.ownedHandles) {
      const [noun, name] = ["timeline" in handle ? "stream" : "event", quote(handle.name)];
      const fix = voice === PLAN_VOICE ? `Add {"op":"destroy","${noun}":${name}}.` : voice.free(handle.name);
      leaks.push(findingOf(new Fault("leak", `the ${noun} ${name} ${voice.leaked}`, fix), created, voice));
    }
    return leaks;
  }

  /** Releases the WebAssembly memory of the arenas and the address book. `finish` calls this too. */
  dispose(): void {
    for (const arena of this.state.liveArenas) arena.extents.dispose();
    this.state.liveArenas.clear();
    this.state.addresses.dispose();
  }

  get statistics(): RunStatistics {
    const { gpus, hostUsage, liveBuffers } = this.state;
    const peakDeviceBytes = Math.max(...gpus.map(({ usage }) => usage.peakBytes));
    return { ops: this.ops, peakDeviceBytes, peakHostBytes: hostUsage.peakBytes, liveBuffers };
  }

  /** The streams that an access to these bytes would race with, if the host made it, or the stream `by`. */
  pendingStreams({ memory, offset, bytes, isAtomic }: Span, forWrite: boolean, by?: Stream): Stream[] {
    const { order, streamsBySlot } = this.state;
    if (bytes === 0) return [];
    const timeline = by?.timeline ?? order.host;
    const pending = memory.physical.history.pending(offset, offset + bytes, timeline, forWrite, isAtomic);
    return pending.map(({ slot }) => streamsBySlot[slot]);
  }

  /** Undefined for a name that is not a live arena. */
  arenaOf(name: string): Extents | undefined {
    const binding = this.state.buffers.previous(name);
    return binding instanceof Arena && this.state.liveArenas.has(binding) ? binding.extents : undefined;
  }

  /** Drops a freed buffer's name for good, so that a run that never reuses a name stays in bounded memory. */
  forget(name: string): void {
    this.state.buffers.forget(name);
  }

  /** Closes a scope in which no op was applied, as if its `read` or `write` took no time. It needs no `destroy`. */
  retractScope(name: string): void {
    this.state.openScopes.close(this.state.scopes.get(name));
    this.state.scopes.delete(name);
  }

  private refuse(step: Step, thrown: unknown): void {
    const { state } = this;
    try {
      if (thrown !== SKIPPED && !(thrown instanceof Fault)) throw thrown;
      // Bypass `state.report`, which would set `raced`: an op that does not run spoils no value, even if it races.
      if (!skip(state, step) && thrown !== SKIPPED) state.findings.push(findingOf(thrown, step, state.options.voice));
    } catch (error) {
      throw onLine(error, step.line);
    }
  }
}
