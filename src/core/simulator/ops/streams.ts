// `context`, `stream`, `record`, `wait` and `sync`.
import { count, InputError, LimitError, quote } from "../../support/index.js";
import { CommandOf } from "../command.js";
import { isLegacy } from "../handles.js";
import { MAX_LIVE_STREAMS } from "../limits.js";
import type { State } from "../state.js";
import {
  forbidDuringCapture,
  forbidOnCapturingStream,
  forbidStaleCapturedEvent,
  illegalInCapture,
  requireUsableStream,
} from "./capture-rules.js";
import { destroyPrevious } from "./destroy.js";
import type { Rule } from "./rule.js";

export function requireNew(state: State, space: "stream" | "context" | "scope", name: string): void {
  if (state[`${space}s`].previous(name))
    throw new InputError(`The ${space} ${quote(name)} exists already. Use another name.`);
}

export const context: Rule<"context"> = {
  resolve(state, { id: name }, step) {
    requireNew(state, "context", name);
    forbidDuringCapture(state, "creating a context");
    return new CommandOf("context", step, { id: state.nextId.context++, name, gpu: state.mainStream.context.gpu });
  },
  commit: (state, { subject }) => state.contexts.set(subject.name, subject),
};

export const stream: Rule<"stream"> = {
  resolve(state, op, step) {
    requireNew(state, "stream", op.id);
    const owner = state.context(op.context);
    if (state.liveStreams >= MAX_LIVE_STREAMS) {
      throw new LimitError(`The plan is over the limit of ${count(MAX_LIVE_STREAMS, "live stream")}. Destroy some.`);
    }
    return new CommandOf("stream", step, state.newStream(op.id, op.blocking ?? false, owner));
  },
  commit: (state, { subject }) => void state.bindStream(subject),
};

export const record: Rule<"record"> = {
  resolve(state, op, step) {
    const on = state.stream(op.stream);
    const capture = state.captureOn(on);
    const captured = capture && { capture, node: capture.branches.get(on)!.tip };
    const event = { id: state.nextId.event++, name: op.event, recorded: step, moment: undefined, captured };
    const command = new CommandOf("record", step, event).on(on);
    command.signals = event;
    return command;
  },
  commit(state, { step, subject }) {
    destroyPrevious(state, "event", subject.name, step);
    state.events.set(subject.name, subject);
  },
};

export const wait: Rule<"wait"> = {
  resolve(state, op, step) {
    const on = state.stream(op.stream);
    const event = state.events.get(op.event);
    forbidStaleCapturedEvent(state, event);
    requireUsableStream(state, on);
    if (!event.captured) forbidOnCapturingStream(state, on, "a wait on an event from outside the capture");
    else if (isLegacy(on)) {
      const message = `this wait would bring "legacy" into a capture, and it cannot be captured`;
      throw illegalInCapture(message, [event.recorded], "Wait on another stream.");
    }
    const command = new CommandOf("wait", step, event).on(on);
    command.waits = event;
    return command;
  },
};

export const sync: Rule<"sync"> = {
  resolve(state, op, step) {
    const named = op.stream === undefined ? undefined : state.streams.get(op.stream);
    const event = op.event === undefined ? undefined : state.events.get(op.event);
    forbidDuringCapture(state, "a sync");
    if (event) forbidStaleCapturedEvent(state, event);
    const command = new CommandOf("sync", step, undefined);
    command.hostWaits = event ?? named ?? "everything";
    return command;
  },
};
