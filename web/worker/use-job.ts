import type { Remote } from "comlink";
import { useState } from "preact/hooks";
import { Background, Stopped } from "./background.js";
import type { Progress } from "./progress.js";
import type { Tasks } from "./tasks.js";

export interface Job {
  /** Set while a task runs. */
  readonly progress: Progress | undefined;
  /** Why the last task failed. */
  readonly error: string | undefined;
  /** Runs a task in place of any that is still running. Gives undefined if it fails or is stopped. */
  run<Result>(label: string, task: (tasks: Remote<Tasks>) => Promise<Result>): Promise<Result | undefined>;
  /** Forgets the error, once it is closed or no longer holds. */
  dismiss(): void;
  /** Ends the worker, and with it all that the worker holds. */
  stop(): void;
  /** Hands the worker over, with all that it holds. The next task gets a new one. */
  takeWorker(): Background;
}

/** One worker, with the state that a view shows about it. */
export function useJob(): Job {
  const [slot] = useState(() => ({ background: new Background() }));
  const [state, setState] = useState<{ progress?: Progress; error?: string }>({});

  return {
    progress: state.progress,
    error: state.error,
    async run(label, task) {
      const { background } = slot;
      if (background.busy) background.stop();
      background.onProgress = (progress) => setState({ progress });
      setState({ progress: { label } });
      try {
        const result = await background.run(task);
        setState({});
        return result;
      } catch (error) {
        if (!(error instanceof Stopped)) setState({ error: error instanceof Error ? error.message : String(error) });
        return undefined;
      }
    },
    dismiss: () => setState((old) => (old.error === undefined ? old : {})),
    stop() {
      slot.background.stop();
      setState({});
    },
    takeWorker() {
      const { background } = slot;
      slot.background = new Background();
      return background;
    },
  };
}
