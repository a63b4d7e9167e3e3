// `stamp` and `check`.
import { CommandOf } from "../command.js";
import { requireLive } from "./buffers.js";
import type { Rule } from "./rule.js";

export const stamp: Rule<"stamp"> = {
  resolve(state, op, step) {
    const bindings = op.of.map((name) => state.buffers.get(name));
    const blocks = bindings.map((binding) => {
      requireLive(binding);
      return binding.block;
    });
    return new CommandOf("stamp", step, state.addresses.stamp(blocks));
  },
  commit: (state, { op, subject }) => state.stamps.set(op.id, subject),
};

export const check: Rule<"check"> = {
  resolve: (state, op, step) => new CommandOf("check", step, state.stamps.get(op.stamp)),
  commit: (_, command) => void (command.result = { line: command.step.line, current: command.subject.isCurrent() }),
};
