import { basename, resolve } from "node:path";
import { InputError, watchHeapUse } from "../../core/support/index.js";
import { toRandomAccess } from "../../formats/checkpoint/files.js";
import { readSnapshot } from "../../formats/snapshot/read-snapshot.js";
import { compareSnapshots } from "../../pytorch/compare/compare.js";
import { checkCompareOptions } from "../../pytorch/compare/options.js";
import { readRun } from "../../pytorch/compare/run.js";
import { withCheckpoint } from "../checkpoint-files.js";
import { aboutFile, displayName, readChunks, statsOf } from "../files.js";
import { checkHeapRoomFor } from "../heap-guard.js";
import type { Attachment } from "./attachment.js";
import { CHECKS } from "./check-contents.js";
import { headersOf } from "./checkpoint-headers.js";
import { kindOf } from "./kind.js";
import { packed } from "./packed-file.js";
import { type PageSettings, settingsAsText } from "./settings.js";

/** The folders above a file are its owner's business, and stay out of the page. */
const nameOf = (path: string): string => (path === "-" ? displayName(path) : basename(resolve(path)));

async function attachOne(path: string, settings: PageSettings): Promise<Attachment> {
  const name = nameOf(path);
  const stats = path === "-" ? undefined : statsOf(path);
  const { kind, piped } = await aboutFile(path, async () => {
    if (stats?.isDirectory()) return { kind: "layout" as const };
    // A pipe can be read only once.
    const whole = stats?.isFile() ? undefined : await packed(readChunks(path));
    return { kind: await kindOf(() => whole ?? readChunks(path), name), piped: whole };
  });
  const described = { kind, name, settings: settingsAsText(kind, settings) };

  if (kind === "layout") {
    const headers = piped
      ? aboutFile(path, () => headersOf(toRandomAccess(piped), name, settings))
      : withCheckpoint(path, (source, open) => headersOf(source, name, { ...settings, open }));
    return { ...described, ...(await headers) };
  }
  return aboutFile(path, async () => {
    const data = piped ?? (await packed(readChunks(path)));
    await CHECKS[kind](data, settings);
    return { ...described, files: [{ name, data }] };
  });
}

/** It refuses what `memtwin compare` would. */
async function attachTwo(paths: readonly string[], settings: PageSettings): Promise<Attachment> {
  const asText = settingsAsText("comparison", settings);
  checkCompareOptions(settings, (option) => `--${option}`);
  if (paths.every((path) => path === "-")) throw new InputError("Only one of the two can come from standard input.");
  watchHeapUse(checkHeapRoomFor);
  const read = (path: string) =>
    aboutFile(path, async () => {
      const data = await packed(readChunks(path));
      return { name: nameOf(path), data, snapshot: readRun(await readSnapshot(data), settings).snapshot };
    });
  const [a, b] = [await read(paths[0]), await read(paths[1])];
  compareSnapshots(a.snapshot, b.snapshot, settings);
  return { kind: "comparison", name: `${a.name} and ${b.name}`, settings: asText, files: [a, b] };
}

export function attach(paths: readonly string[], settings: PageSettings): Promise<Attachment> {
  return paths.length === 1 ? attachOne(paths[0], settings) : attachTwo(paths, settings);
}
