import { useEffect, useRef, useState } from "preact/hooks";
import { isLike } from "../../shell/kept.js";
import type { Opening } from "../../shell/opening.js";
import { keepSettings, keptSettings } from "../../shell/use-opening.js";
import type { Job } from "../../worker/use-job.js";
import { type Run, useRun } from "../use-run.js";
import { AS_RECORDED, type WhatIfSettings } from "./settings.js";

/** What the user has done with one file. It outlasts a change of device, and a reload. */
interface Work {
  readonly typed: WhatIfSettings;
  /** Those of the what-if that is open. */
  readonly applied?: WhatIfSettings;
}

interface Request {
  readonly settings: WhatIfSettings;
  readonly recording: Run;
  /** Whether the user asked for it just now, and so wants to see it. */
  readonly isAsked: boolean;
}

export interface WhatIf extends Work {
  readonly run: Run<Request> | undefined;
  readonly job: Job;
  edit(change: Partial<WhatIfSettings>): void;
  /** Replays what is typed, after any `change` to it. */
  replay(change?: Partial<WhatIfSettings>): void;
  close(): void;
}

function firstWork(opening: Opening): Work {
  const given = { ...AS_RECORDED, ...opening.settings };
  const kept = keptSettings<Work>(opening, { typed: AS_RECORDED });
  if (kept.typed !== AS_RECORDED && isLike(AS_RECORDED, kept.applied ?? AS_RECORDED)) return kept;
  const isWhatIf = given.config !== undefined || given.capacity + given.card + given.torch !== "";
  return { typed: given, applied: isWhatIf ? given : undefined };
}

/** A file's what-if, on whichever of its devices is on show. A device with no history has no `recording`. */
export function useWhatIf(opening: Opening, recording: Run | undefined): WhatIf {
  const slot = useRun<Request>();
  const [work, setWork] = useState(() => firstWork(opening));
  // A replay ends later, and must not undo what was typed meanwhile.
  const latest = useRef(work);
  const update = (change: Partial<Work>): void => {
    latest.current = { ...latest.current, ...change };
    keepSettings(opening, latest.current);
    setWork(latest.current);
  };

  const running = useRef<Request>(undefined);
  const start = async (settings: WhatIfSettings, isAsked: boolean): Promise<void> => {
    if (!recording) return;
    const request = (running.current = { settings, recording, isAsked });
    const isOpen = await slot.open(request, async (tasks) => {
      const original = await recording.worker.run((holder) => holder.original());
      return tasks.openWhatIf(original, recording.report.device, settings);
    });
    if (running.current === request) running.current = undefined;
    if (isOpen) update({ applied: settings });
  };
  useEffect(() => {
    const settings = running.current?.settings ?? work.applied;
    if (settings) void start(settings, false);
    return slot.close;
  }, [recording]);

  const edit = (change: Partial<WhatIfSettings>): void => {
    slot.job.dismiss();
    update({ typed: { ...latest.current.typed, ...change } });
  };
  return {
    ...work,
    run: slot.run?.source.recording === recording ? slot.run : undefined,
    job: slot.job,
    edit,
    replay(change = {}) {
      edit(change);
      void start(latest.current.typed, true);
    },
    close() {
      slot.close();
      update({ applied: undefined });
    },
  };
}
