import { useEffect, useState } from "preact/hooks";
import type { Opening } from "../shell/opening.js";
import { keepSettings, keptSettings } from "../shell/use-opening.js";
import { useFallbackJob } from "../worker/use-fallback-job.js";
import type { Job } from "../worker/use-job.js";
import type { Packed } from "./pack-workload.js";
import { DEFAULT_SETTINGS, type PackSettings, timeName } from "./settings.js";

export interface PackingState {
  readonly job: Job;
  /** The last file that could be packed. */
  readonly shown: { readonly source: Opening; readonly asked: PackSettings; readonly packed: Packed } | undefined;
  readonly settings: PackSettings;
  /** Whether the layout on show answers another question than the fields ask. A longer Time asks the same one. */
  readonly isStale: boolean;
  edit(change: Partial<PackSettings>): void;
  packAgain(): void;
}

const keyOf = ({ capacity, align, device }: PackSettings): string => JSON.stringify([capacity, align, device]);

export function usePacking(opening: Opening | undefined): PackingState {
  const job = useFallbackJob();
  const [shown, setShown] = useState<PackingState["shown"]>();
  const [settings, setSettings] = useState(DEFAULT_SETTINGS);

  async function run(source: Opening, task: "openWorkload" | "packWorkload", asked: PackSettings): Promise<void> {
    const first = await job.run<Packed>("Packing", (tasks) => tasks[task](source.files[0], asked));
    if (!first) return;
    setShown({ source, asked, packed: first });
    if (task === "openWorkload") setSettings(asked);
    if (!first.isProvisional) return;
    const packed = await job.run(`Searching for up to ${timeName(asked.time)}`, (tasks) => tasks.searchLonger());
    if (packed) setShown({ source, asked, packed });
  }

  useEffect(() => {
    if (opening) void run(opening, "openWorkload", keptSettings(opening, { ...DEFAULT_SETTINGS, ...opening.settings }));
  }, [opening]);

  return {
    job,
    shown,
    settings,
    isStale: shown !== undefined && (shown.packed.problem !== undefined || keyOf(shown.asked) !== keyOf(settings)),
    edit(change) {
      job.dismiss();
      setSettings({ ...settings, ...change });
      keepSettings(shown!.source, { ...settings, ...change });
    },
    packAgain: () => void run(shown!.source, "packWorkload", settings),
  };
}
