import { quote } from "../support/index.js";
import { Fault } from "./findings.js";
import type { Voice } from "./fixes.js";
import { actorOf, raceFix } from "./hazards.js";
import { History } from "./ordering/history.js";
import type { Timeline } from "./ordering/timeline.js";
import type { Step } from "./step.js";
import type { Accesses } from "./work.js";

/**
 * On a device with no concurrent managed access, the host may touch no managed memory while any kernel runs. This is
 * modelled as a race on one imaginary byte: kernels read it and the host accesses it atomically, so each side conflicts
 * only with the other.
 */
export class ManagedGate {
  private readonly history = new History();

  pass({ reads, writes }: Accesses, timeline: Timeline, step: Step): Fault | undefined {
    const { op } = step.op;
    const byHost = timeline.slot < 0;
    const isKernel = op === "kernel" || op === "call";
    const isHostCode = op === "callback" || op === "read" || op === "write";
    const managed =
      isHostCode &&
      [...reads, ...writes].find(({ memory, bytes, isGuess }) => memory.kind === "managed" && bytes > 0 && !isGuess);
    if (!isKernel && !managed) return undefined;
    const { history } = this;
    const conflict = byHost
      ? history.checkAtomic(0, 1, timeline)
      : history[isKernel ? "read" : "atomic"](0, 1, timeline, step);
    if (!conflict) return undefined;
    const earlier = conflict.access.step;
    const message = (voice: Voice): string => {
      const [actor, rival] = [byHost ? "the host" : actorOf(step, voice), actorOf(earlier, voice)];
      const clash = managed
        ? `${actor} touches the managed memory ${quote(managed.name)} while ${rival} may be running`
        : `${actor} may run while ${rival} touches managed memory`;
      return `${clash}, on a device with no concurrent access`;
    };
    const fix = raceFix(step, earlier, byHost ? "host" : "stream");
    return new Fault("managed-while-busy", message, fix, [earlier], managed ? [managed.block.created] : []);
  }
}
