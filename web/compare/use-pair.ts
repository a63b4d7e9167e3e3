import { useEffect, useRef, useState } from "preact/hooks";
import type { Opening } from "../shell/opening.js";
import { keepSettings, keptSettings } from "../shell/use-opening.js";
import { useFallbackJob } from "../worker/use-fallback-job.js";
import type { Job } from "../worker/use-job.js";
import type { Compared, Slot } from "./compare-runs.js";
import { type CompareSettings, NO_SETTINGS, settingsFrom, swapped } from "./settings.js";

type Slots = readonly ((Slot & { readonly isExample?: boolean }) | undefined)[];

export interface Pair {
  readonly job: Job;
  /** A and B. A file takes its place only once it has been read. */
  readonly slots: Slots;
  readonly compared: Compared | undefined;
  readonly settings: CompareSettings;
  /** Puts a file in place 0, which is A, or 1. */
  put(place: number, file: File): void;
  swap(): void;
  edit(change: Partial<CompareSettings>): void;
  compareAgain(change?: Partial<CompareSettings>): void;
}

let lastId = 0;

/** Settings are kept under the two files' names, so that they come back in whichever order and way those are opened. */
function keeperOf([a, b]: Slots) {
  if (!a || !b) return undefined;
  const isTurned = (a.file.name.localeCompare(b.file.name, "en", { numeric: true }) || a.file.size - b.file.size) > 0;
  const turn = (settings: CompareSettings): CompareSettings => (isTurned ? swapped(settings) : settings);
  const name = (isTurned ? [b, a] : [a, b]).map(({ file }) => file.name).join(" and ");
  const key: Opening = { kind: "comparison", name, files: [], isExample: a.isExample && b.isExample };
  return {
    read: (initial: CompareSettings) => turn(keptSettings(key, turn(initial))),
    write: (settings: CompareSettings) => keepSettings(key, turn(settings)),
  };
}

export function usePair(opening: Opening | undefined): Pair {
  const job = useFallbackJob();
  const [shown, setShown] = useState<{ slots: Slots; compared?: Compared }>({ slots: [undefined, undefined] });
  const [settings, setSettings] = useState(NO_SETTINGS);
  /** The slots that are being read. A second file may be dropped before the first is done. */
  const coming = useRef<Slots>(undefined);

  async function show(slots: Slots, asked: CompareSettings): Promise<void> {
    coming.current = slots;
    const result = await job.run("Comparing", (tasks) => tasks.compareRuns(slots, asked));
    if (coming.current === slots) coming.current = undefined;
    if (!result) return;
    setShown({ slots, compared: result.comparison && (result as Compared) });
    // What has been typed meanwhile stays, unless the runs are others.
    if (slots === shown.slots) return;
    setSettings(asked);
    keeperOf(slots)?.write(asked);
  }

  const showFiles = (slots: Slots, initial: CompareSettings): void =>
    void show(slots, keeperOf(slots)?.read(initial) ?? initial);

  function put(place: number, file: File): void {
    const slots = (coming.current ?? shown.slots).with(place, { id: ++lastId, file });
    const carried = shown.slots.some((slot) => slot?.isExample) ? NO_SETTINGS : settings;
    showFiles(slots, { ...carried, [place === 0 ? "batchA" : "batchB"]: "" });
  }

  function edit(change: Partial<CompareSettings>): void {
    job.dismiss();
    setSettings({ ...settings, ...change });
    keeperOf(shown.slots)?.write({ ...settings, ...change });
  }

  useEffect(() => {
    if (!opening) return;
    const { files, isExample } = opening;
    if (files.length === 1) return put((coming.current ?? shown.slots)[0] ? 1 : 0, files[0]);
    showFiles(
      files.map((file) => ({ id: ++lastId, file, isExample })),
      settingsFrom(opening.settings),
    );
  }, [opening]);

  return {
    job,
    slots: shown.slots,
    compared: shown.compared,
    settings,
    put,
    edit,
    swap: () => void show(shown.slots.toReversed(), swapped(settings)),
    compareAgain(change = {}) {
      edit(change);
      void show(shown.slots, { ...settings, ...change });
    },
  };
}
