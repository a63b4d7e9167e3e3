import { InputError, quote } from "../../core/support/index.js";

const NUMBERED = /^(.*)-(\d{1,6})-of-(\d{1,6})\.(?:safetensors|gguf)$/i;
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

/** Whether the names are the parts of one model, as in `model-00001-of-00005.safetensors`. A missing part is an error. */
function areNumberedParts(names: string[]): boolean {
  const matches = names.map((name) => NUMBERED.exec(name));
  const [first] = matches;
  if (!first || !matches.every((match) => match?.[1] === first[1] && match[3] === first[3])) return false;
  const numbers = new Set(matches.map((match) => Number(match?.[2])));
  // Most count from 1. Some count from 0, and then end on either the total or one less.
  const start = numbers.has(0) ? 0 : 1;
  for (let number = start; number < start + Number(first[3]); number++) {
    if (!numbers.has(number))
      throw new InputError(`Part ${number} of ${Number(first[3])} of ${quote(first[1])} is missing from the folder.`);
  }
  return true;
}

/** The file of a folder that stands for its model, or all the parts of it. The order of choice is Transformers'. */
export function chooseFiles(allNames: readonly string[]): string[] {
  // macOS leaves a hidden "._" twin of each file on other systems' disks.
  const names = sortedByNumber(allNames.filter((name) => !name.startsWith(".")));
  for (const usual of ["model.safetensors", "model.safetensors.index.json"]) if (names.includes(usual)) return [usual];
  for (const ending of [".safetensors.index.json", ".safetensors", ".gguf"]) {
    const found = names.filter((name) => name.toLowerCase().endsWith(ending));
    if (found.length === 0) continue;
    if (areNumberedParts(found) || found.length === 1) return found;
    throw new InputError(`The folder holds more than one checkpoint: ${listNames(found)}. Name the file to use.`);
  }
  if (names.includes("config.json")) return ["config.json"];
  throw new InputError("The folder has no .safetensors or .gguf file, no safetensors index and no config.json.");
}
