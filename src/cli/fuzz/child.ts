// The process that runs the plans. A driver fault spoils a process for good, so it is not the command's own.
import { GpuUnavailableError } from "../../core/support/index.js";
import { checkAgainstModel } from "../../testing/fuzz/against-model.js";
import { fuzzCase, type FuzzTarget } from "../../testing/fuzz/cases.js";
import type { Opponent, Reply, Task } from "./messages.js";

const target = process.argv[2] as FuzzTarget;

async function answer(work: () => Reply | Promise<Reply>): Promise<void> {
  let reply: Reply;
  try {
    reply = await work();
  } catch (error) {
    if (error instanceof GpuUnavailableError) reply = { cause: "no-gpu", error: error.message };
    else reply = { cause: "internal", error: (error instanceof Error && error.stack) || String(error) };
  }
  // With a callback, a parent that has gone is no error. The closed channel then ends this process.
  process.send!(reply, () => {});
}

const MODEL: Opponent = { check: (plan) => ({ verdict: checkAgainstModel(plan) }) };

await answer(async () => {
  const { gpu, check } = target === "gpu" ? (await import("./against-gpu.js")).gpuOpponent() : MODEL;
  process.on("message", (task: Task) => {
    void answer(() => check("plan" in task ? task.plan : fuzzCase(target, task.seed, task.index), task));
  });
  return { verdict: {}, gpu };
});
