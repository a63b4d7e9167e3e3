import type { Plan } from "../../core/plan/reader.js";
import { type Finding, Simulator } from "../../core/simulator/index.js";

/** Runs well-formed ops without computing values, and returns what `ask` reads from the simulator afterwards. */
export function afterRunning<Answer>({ header, steps }: Plan, ask: (simulator: Simulator) => Answer): Answer {
  const simulator = new Simulator({ ...header, values: "none" });
  try {
    for (const { op, line } of steps) simulator.apply(op, line);
    return ask(simulator);
  } finally {
    simulator.dispose();
  }
}

export function findingsOf(plan: Plan, leaks: boolean): readonly Finding[] {
  return afterRunning(plan, (simulator) => simulator.finish({ leaks }));
}
