import type { Remote } from "comlink";
import { useEffect, useState } from "preact/hooks";
import type { Opening } from "../shell/opening.js";
import { keepSettings, keptSettings } from "../shell/use-opening.js";
import type { Tasks } from "../worker/tasks.js";
import { type Job, useJob } from "../worker/use-job.js";
import type { LaidOut, LayoutSettings } from "./lay-out.js";

const TYPING_PAUSE_MS = 250;

/** All that the view's fields hold. */
export interface Typed extends LayoutSettings {
  readonly filter: string;
}

const UNTYPED: Typed = { align: "", dtype: "", inputDim: "", filter: "" };

interface Shown {
  readonly opening: Opening;
  readonly settings: LayoutSettings;
  readonly layout: LaidOut;
}

export interface LayoutState {
  readonly job: Job;
  /** The last file that could be read. After a bad one, the fields go on working on this. */
  readonly shown: Shown | undefined;
  readonly typed: Typed;
  /** Whether the layout on show was made with other settings than those typed. */
  readonly isStale: boolean;
  type(change: Partial<Typed>): void;
}

const keyOf = ({ align, dtype, inputDim }: LayoutSettings): string => JSON.stringify([align, dtype, inputDim]);

/** Lays out the file that is opened, and again whenever its settings are edited. They are kept under the file's name. */
export function useLayout(opening: Opening | undefined): LayoutState {
  const job = useJob();
  const [shown, setShown] = useState<Shown>();
  const [typed, setTyped] = useState(UNTYPED);
  const [asked, setAsked] = useState<{ opening: Opening; settings: Typed }>();

  useEffect(() => {
    if (opening) setAsked({ opening, settings: keptSettings(opening, { ...UNTYPED, ...opening.settings }) });
  }, [opening]);

  useEffect(() => {
    if (!asked) return;
    const isNewFile = asked.opening !== shown?.opening;
    const show = async (tasks: Remote<Tasks>, settings: LayoutSettings): Promise<void> => {
      setShown({ opening: asked.opening, settings, layout: await tasks.layOut(asked.opening, settings) });
      if (isNewFile) setTyped(asked.settings);
    };
    const layOut = (tasks: Remote<Tasks>): Promise<void> =>
      show(tasks, asked.settings).catch(async (error) => {
        // A bad setting that was kept must not lock the file out: the field that mends it shows only with a layout.
        if (isNewFile && keyOf(asked.settings) !== keyOf(UNTYPED)) await show(tasks, UNTYPED);
        throw error;
      });
    const timer = setTimeout(() => void job.run("Reading the headers", layOut), isNewFile ? 0 : TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [asked]);

  return {
    job,
    shown,
    typed,
    isStale: shown !== undefined && keyOf(shown.settings) !== keyOf(typed),
    type(change) {
      const settings = { ...typed, ...change };
      setTyped(settings);
      keepSettings(shown!.opening, settings);
      if (keyOf(settings) === keyOf(typed)) return;
      job.dismiss();
      setAsked({ opening: shown!.opening, settings });
    },
  };
}
