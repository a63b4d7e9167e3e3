import type { Remote } from "comlink";
import { useEffect, useState } from "preact/hooks";
import type { Background } from "../worker/background.js";
import type { Tasks } from "../worker/tasks.js";
import { type Job, useJob } from "../worker/use-job.js";
import type { Overview } from "./worker/trace-tasks.js";

/** A run that is on show, the worker that holds it, and what it was made from. */
export type Run<Source = unknown, Shown = Overview> = Shown & { readonly worker: Background; readonly source: Source };

export interface RunSlot<Source, Shown> {
  readonly run: Run<Source, Shown> | undefined;
  readonly job: Job;
  /** The run on show stays, and stays usable, until the new one is ready. Gives false if it fails or is stopped. */
  open(source: Source, task: (tasks: Remote<Tasks>) => Promise<Shown>): Promise<boolean>;
  close(): void;
}

export function useRun<Source, Shown extends object = Overview>(): RunSlot<Source, Shown> {
  const job = useJob();
  const [run, setRun] = useState<Run<Source, Shown>>();
  useEffect(() => () => run?.worker.close(), [run]);
  return {
    run,
    job,
    async open(source, task) {
      const overview = await job.run("Starting", task);
      if (overview) setRun({ ...overview, source, worker: job.takeWorker() });
      return overview !== undefined;
    },
    close() {
      job.stop();
      setRun(undefined);
    },
  };
}
