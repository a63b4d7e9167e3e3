import { basename, resolve } from "node:path";
import { type RunOptions, runSource } from "../../core/simulator/index.js";
import { InputError, watchHeapUse } from "../../core/support/index.js";
import { NoHistoryError } from "../../pytorch/explain/final-state.js";
import { type ReplayOptions, replaySnapshot } from "../../pytorch/replay/replay.js";
import { decompressed } from "../../core/io/byte-source.js";
import { readPlanText } from "../../core/timeline/plan-text.js";
import { toRandomAccess } from "../../formats/checkpoint/files.js";
import type { LayoutCheckpointOptions } from "../../formats/checkpoint/layout-checkpoint.js";
import { type FileKind, fileKindOf } from "../../formats/file-kind.js";
import { readSnapshot } from "../../formats/snapshot/read-snapshot.js";
import { withCheckpoint } from "../checkpoint-files.js";
import { aboutFile, displayName, readChunks, statsOf } from "../files.js";
import { checkHeapRoom, checkHeapRoomFor } from "../heap-guard.js";
import type { Attachment } from "./attachment.js";
import { headersOf } from "./checkpoint-headers.js";
import { packed } from "./packed-file.js";

export type PageSettings = RunOptions & ReplayOptions & LayoutCheckpointOptions;

const UNKNOWN_KIND =
  'This is not a plan (which starts with {"memtwin":1}), a PyTorch memory snapshot, a safetensors or GGUF file, or a ' +
  "model's config. `memtwin run`, `replay` or `layout` says more about a file that was meant to be one.";

const SETTINGS_OF: Record<FileKind, (keyof PageSettings)[]> = {
  plan: ["leaks", "capacity"],
  trace: ["config", "capacity", "device"],
  layout: ["align", "dtype", "inputDim"],
};

function settingsAsText(kind: FileKind, settings: PageSettings): Attachment["settings"] {
  return Object.fromEntries(
    Object.entries(settings).map(([key, value]) => {
      if (SETTINGS_OF[kind].includes(key as keyof PageSettings)) return [key, value === true || String(value)];
      const flag = key.replace(/[A-Z]/, (capital) => `-${capital.toLowerCase()}`);
      throw new InputError(`--${flag} does not apply to a ${kind}.`);
    }),
  );
}

async function* guarded(
  chunks: AsyncIterable<Uint8Array> | Uint8Array[],
  kept?: Uint8Array[],
): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    checkHeapRoom();
    kept?.push(chunk);
    yield chunk;
  }
}

/** A page that shows only an error helps nobody, so the file is read here as the page will read it. */
async function check(kind: "plan" | "trace", data: Buffer, settings: PageSettings): Promise<void> {
  if (kind === "plan") {
    const unpacked: Uint8Array[] = [];
    await readPlanText(guarded(decompressed(data), unpacked));
    return void (await runSource(guarded(unpacked), settings));
  }
  watchHeapUse(checkHeapRoomFor);
  try {
    replaySnapshot(await readSnapshot(data), settings);
  } catch (error) {
    // The page shows its final state.
    if (!(error instanceof NoHistoryError) || (settings.config ?? settings.capacity) !== undefined) throw error;
  }
}

export async function attach(path: string, settings: PageSettings): Promise<Attachment> {
  // The folders above a file are its owner's business, and stay out of the page.
  const name = path === "-" ? displayName(path) : basename(resolve(path));
  const stats = path === "-" ? undefined : statsOf(path);
  const { kind, piped } = await aboutFile(path, async () => {
    if (stats?.isDirectory()) return { kind: "layout" as const };
    // A pipe can be read only once.
    const whole = stats?.isFile() ? undefined : await packed(readChunks(path));
    const found = await fileKindOf(whole ?? readChunks(path), name);
    if (found) return { kind: found, piped: whole };
    throw new InputError(UNKNOWN_KIND);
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
    await check(kind, data, settings);
    return { ...described, files: [{ name, data }] };
  });
}
