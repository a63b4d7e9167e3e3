import { settingsVariable } from "../model/settings.js";
import type { VersionRange } from "../model/versions.js";
import type { Snapshot } from "../snapshot.js";

/** Settings for host memory, locks and captures. The string comes from a file, so only plain words go on to a shell. */
const UNRELATED_SETTING = /^(?:pinned|release_lock|graph_capture)_\w+:[\w.]+$/;

/**
 * The assignment to paste. It replaces the run's whole variable, so it keeps the unrelated settings that were in it.
 */
export function environmentFor({ variable }: Snapshot, versions: VersionRange, config: string): string {
  const kept = (variable?.value ?? "")
    .replaceAll(" ", "")
    .split(",")
    .filter((pair) => UNRELATED_SETTING.test(pair));
  const value = [config, ...kept].filter(Boolean).join(",");
  return `${settingsVariable(versions, variable?.name)}=${/[[>]/.test(value) ? `'${value}'` : value}`;
}
