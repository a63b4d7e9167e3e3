import { type Command, CommandOf } from "../../core/simulator/index.js";
import { GpuUnavailableError } from "../../core/support/index.js";
import { DriverError, isOutOfMemory } from "../addon/driver-error.js";
import type { Divergence } from "./divergence.js";

/** The wait that ends each run, so that an error of work that was still pending comes out. */
export function lastWait(line: number): Command<"sync"> {
  return Object.assign(new CommandOf("sync", { op: { op: "sync" }, line }, undefined), { hostWaits: "everything" });
}

/** Turns the driver's first error into a divergence. From then on the simulator goes on alone. */
export class DriverGuard {
  failure: Divergence | undefined;
  opsAtFailure = 0;
  /** The line of the latest op, and the number of ops so far. The code that runs the plan updates both. */
  line = 1;
  ops = 0;

  /** Gives undefined if the driver fails, now or earlier. */
  attempt<Result>(work: () => Result): Result | undefined {
    if (this.failure) return undefined;
    try {
      return work();
    } catch (error) {
      const { line } = this;
      if (error instanceof GpuUnavailableError) error.message = `Line ${line}: ${error.message}`;
      if (isOutOfMemory(error)) {
        throw new GpuUnavailableError(
          `The GPU or its host is too small for line ${line}: ${error.message}. Free some memory. If it is the GPU's, ` +
            "--capacity makes the simulator refuse the allocation too.",
        );
      }
      if (!(error instanceof DriverError)) throw error;
      this.fail(`the simulator allows the plan up to here, but ${error.message}`);
      return undefined;
    }
  }

  fail(message: string): void {
    this.failure = { kind: "driver-error", line: this.line, message };
    this.opsAtFailure = this.ops;
  }
}
