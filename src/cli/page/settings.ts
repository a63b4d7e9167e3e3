import type { RunOptions } from "../../core/simulator/index.js";
import { InputError } from "../../core/support/index.js";
import type { LayoutCheckpointOptions } from "../../formats/checkpoint/layout-checkpoint.js";
import type { CompareOptions } from "../../pytorch/compare/options.js";
import type { ReplayOptions } from "../../pytorch/replay/replay.js";
import type { Attachment, AttachmentKind } from "./attachment.js";

/** The flags of `memtwin view` that fill in the page's fields. `time` is in milliseconds. */
export type PageSettings = RunOptions & ReplayOptions & LayoutCheckpointOptions & CompareOptions & { time?: number };

const SETTINGS_OF: Record<AttachmentKind, (keyof PageSettings)[]> = {
  plan: ["leaks", "capacity"],
  trace: ["config", "capacity", "card", "torch", "device"],
  layout: ["align", "dtype", "inputDim"],
  workload: ["capacity", "time", "align"],
  comparison: ["batches", "to", "capacity", "config", "torch", "device"],
};

/** A size gets back its unit where that is exact, since 25769803776 is hard to read and to edit. */
function asTyped(key: string, value: unknown): string {
  const mib = key === "capacity" || key === "card" ? Number(value) / 2 ** 20 : 0;
  if (mib === 0 || !Number.isInteger(mib)) return String(value);
  return mib % 1024 === 0 ? `${mib / 1024}GiB` : `${mib}MiB`;
}

export function settingsAsText(kind: AttachmentKind, settings: PageSettings): Attachment["settings"] {
  return Object.fromEntries(
    Object.entries(settings).map(([key, value]) => {
      if (SETTINGS_OF[kind].includes(key as keyof PageSettings)) return [key, value === true || asTyped(key, value)];
      const flag = key.replace(/[A-Z]/, (capital) => `-${capital.toLowerCase()}`);
      throw new InputError(`--${flag} does not apply to a ${kind}.`);
    }),
  );
}
