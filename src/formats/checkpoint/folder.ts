import { entryOf, InputError, quote } from "../../core/support/index.js";
import { partNamed } from "./parts.js";

export const USUAL_INDEX = "model.safetensors.index.json";
/** Files that llama.cpp keeps beside a model: its projector for images or sound, and its quantisation statistics. */
const COMPANION = /mmproj.*\.gguf$|(?:^|[-_.])imatrix\.gguf$/i;
const NAMES_SHOWN = 5;

/** Puts `part-2` before `part-10`, in every locale. */
export function sortedByNumber(names: Iterable<string>): string[] {
  const keyed = [...names].map((name) => ({ name, key: name.replace(/\d+/g, (digits) => digits.padStart(20, "0")) }));
  return keyed.sort((one, other) => Number(one.key > other.key) - Number(one.key < other.key)).map(({ name }) => name);
}

export function listNames(names: readonly string[]): string {
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "";
  return names.slice(0, NAMES_SHOWN).map(quote).join(", ") + more;
}

/** Groups file names by checkpoint: each group is a single file, or the numbered parts of one model. */
function checkpointsAmong(names: readonly string[]): string[][] {
  const sets = new Map<string, string[]>();
  for (const name of names) entryOf(sets, partNamed(name)?.set ?? name, () => []).push(name);
  return [...sets.values()];
}

function requireAllParts(names: readonly string[]): void {
  const first = partNamed(names[0]);
  if (!first) return;
  const numbers = new Set(names.map((name) => partNamed(name)?.number));
  // Parts are usually numbered from 1. Some start at 0, and then the last number is either the total or one less.
  const start = numbers.has(0) ? 0 : 1;
  for (let number = start; number < start + first.total; number++) {
    if (!numbers.has(number))
      throw new InputError(`Part ${number} of ${first.total} of ${quote(first.model)} is missing from the folder.`);
  }
}

function severalCheckpoints(checkpoints: readonly string[][]): InputError {
  const split = checkpoints.find((names) => names.length > 1)?.[0] ?? "";
  let advice = "Give only the file to use.";
  if (/\.gguf$/i.test(split)) advice = "Give only the file to use. Any part of a split GGUF stands for all of it.";
  else if (split) advice = "Give only the file to use, or give each set of shards a folder of its own.";
  return new InputError(
    `The folder holds more than one checkpoint: ${listNames(checkpoints.map(([name]) => name))}. ${advice}`,
  );
}

/**
 * Chooses the file that holds or describes a folder's model, or all its numbered parts, in the same order of preference
 * as Transformers. `companions` are the files that accompany the model but are not part of it.
 */
export function chooseFiles(allNames: readonly string[]): { names: string[]; companions: string[] } {
  // On other systems' disks, macOS writes a hidden "._" file beside each file.
  const names = sortedByNumber(allNames.filter((name) => !name.startsWith(".")));
  for (const usual of ["model.safetensors", USUAL_INDEX])
    if (names.includes(usual)) return { names: [usual], companions: [] };
  for (const ending of [".safetensors.index.json", ".safetensors", ".gguf"]) {
    const found = names.filter((name) => name.toLowerCase().endsWith(ending));
    if (found.length === 0) continue;
    const models = found.filter((name) => !COMPANION.test(name));
    const checkpoints = checkpointsAmong(models.length > 0 ? models : found);
    if (checkpoints.length > 1) throw severalCheckpoints(checkpoints);
    requireAllParts(checkpoints[0]);
    return { names: checkpoints[0], companions: models.length > 0 ? found.filter((name) => COMPANION.test(name)) : [] };
  }
  if (names.includes("config.json")) return { names: ["config.json"], companions: [] };
  throw new InputError("The folder has no .safetensors or .gguf file, no safetensors index and no config.json.");
}
