import type { Remote } from "comlink";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Background } from "../worker/background.js";
import type { Tasks } from "../worker/tasks.js";
import { type Job, useJob } from "../worker/use-job.js";
import { useLatest } from "../worker/use-latest.js";
import type { Plan } from "./desk/desk-state.js";
import { blobOf } from "./desk/doc-blobs.js";
import type { DeskInEditor } from "./desk/use-desk.js";
import { goToLine } from "./editor.js";
import type { PlanProblem, RunSummary } from "./worker/plan-tasks.js";

const TYPING_PAUSE_MS = 200;

/** A plan that has been checked, and the worker that holds the details. */
export interface Run extends RunSummary {
  readonly plan: Plan;
  readonly worker: Background;
}

export interface Check {
  readonly job: Job;
  /** The last run of this plan. While an edit is being checked, or cannot be, it is of an earlier text. */
  readonly run: Run | undefined;
  readonly state: "checking" | "done" | "stopped" | "failed";
  /** A line that cannot be read. Any other failure is the job's error. */
  readonly problem: PlanProblem | undefined;
  /** Whether the last check to end gave no run. Then the verdict of `run` must not come back while the next is made. */
  readonly isAfterFailure: boolean;
  stop(): void;
  again(): void;
}

/** Checks the plan whenever it changes. Each run has a worker of its own, so the last can be read while the next is made. */
export function useCheck({ plan, editor }: DeskInEditor, isWaiting: boolean): Check {
  const job = useJob();
  const [run, setRun] = useState<Run>();
  const [attempt, setAttempt] = useState(0);
  const [outcome, setOutcome] = useState<Pick<Check, "state"> & { plan: Plan; problem?: PlanProblem }>();
  const asOpened = useMemo(() => plan, [plan.source]);
  const cancel = useRef<() => void>(null);
  useEffect(() => () => run?.worker.close(), [run]);

  useEffect(() => {
    if (isWaiting) return;
    let isCancelled = false;
    const check = async (): Promise<void> => {
      const result = await job.run("Checking the plan", async (tasks) =>
        tasks.checkPlan(await blobOf(plan.doc), plan.options),
      );
      if (isCancelled) return;
      const { summary, problem } = result ?? {};
      if (summary) setRun({ ...summary, plan, worker: job.takeWorker() });
      setOutcome({ plan, state: summary ? "done" : "failed", problem });
      const line = summary?.firstLine ?? problem?.line;
      const hasCursorMoved = editor.current!.state.selection.main.to > 0;
      if (plan === asOpened && !hasCursorMoved && line !== undefined) goToLine(editor.current!, line);
    };
    job.dismiss();
    const timer = setTimeout(() => void check(), plan === asOpened ? 0 : TYPING_PAUSE_MS);
    return (cancel.current = () => {
      isCancelled = true;
      clearTimeout(timer);
    });
  }, [plan, attempt, isWaiting]);

  const { state = "checking", problem } = outcome?.plan === plan ? outcome : {};
  // One file's verdict must not stand under another's name. An example takes no time, so the last one stays until then.
  const isSamePlan = run?.plan.source === plan.source || (run?.plan.source.example && plan.source.example);
  useEffect(() => void (isSamePlan || setRun(undefined)), [isSamePlan]);
  return {
    job,
    run: isSamePlan && state !== "stopped" ? run : undefined,
    state,
    problem,
    isAfterFailure: outcome?.state !== "done",
    stop() {
      cancel.current?.();
      job.stop();
      setOutcome({ plan, state: "stopped" });
    },
    again() {
      setOutcome(undefined);
      setAttempt(attempt + 1);
    },
  };
}

/** Asks a run's worker whenever the run or `inputs` change. Until it answers, the last answer stands. */
export function useAnswer<Answer>(
  run: Run,
  ask: (tasks: Remote<Tasks>) => Promise<Answer>,
  inputs: unknown[],
): Answer | undefined {
  return useLatest(() => run.worker.run(ask), [run, ...inputs]);
}
