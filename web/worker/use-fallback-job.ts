import { useState } from "preact/hooks";
import { type Job, useJob } from "./use-job.js";
import type { Problem } from "./with-fallback.js";

/** A job whose tasks may use `withFallback`. The problem that comes with a result shows as the job's error. */
export function useFallbackJob(): Job {
  const job = useJob();
  const [problem, setProblem] = useState<string>();
  return {
    ...job,
    error: job.error ?? problem,
    async run(label, task) {
      setProblem(undefined);
      const result = await job.run(label, task);
      setProblem((result as Problem | undefined)?.problem);
      return result;
    },
    dismiss() {
      job.dismiss();
      setProblem(undefined);
    },
  };
}
