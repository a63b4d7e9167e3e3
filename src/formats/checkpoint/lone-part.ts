// What to do with a file that was given by itself, and is only a part of its model.
import type { LayoutWarning } from "../../core/layout/layout.js";
import { InputError, quote } from "../../core/support/index.js";
import { type OpenFile, toRandomAccess } from "./files.js";
import { USUAL_INDEX } from "./folder.js";
import { readJsonFile } from "./json.js";
import { partNamed } from "./parts.js";
import { shardOfEachTensor } from "./shard-index.js";

/** The names of all parts of a split GGUF, if they lie beside this one; or else a warning that says what is lacking. */
export async function ggufParts(
  name: string | undefined,
  total: number,
  open: OpenFile | undefined,
): Promise<string[] | LayoutWarning> {
  const lacking = (what: string): LayoutWarning => ({
    message: `This is one of the model's ${total} files, and only its own tensors are here. ${what}`,
  });
  if (name === undefined || !open) return lacking("Give their folder for all of it.");
  const part = partNamed(name);
  if (part?.total !== total)
    return lacking(`The others are found by names such as "model-00001-of-${String(total).padStart(5, "0")}.gguf".`);
  const names: string[] = [];
  for (let number = 1; number <= total; number++) {
    if (!(await open(part.nameOf(number)))) return lacking(`${quote(part.nameOf(number))} is not beside it.`);
    names.push(part.nameOf(number));
  }
  return names;
}

/** How many shards the index beside a file lists, if the file is one of them; else 0. A damaged index is ignored. */
async function shardsInIndex(name: string, open: OpenFile | undefined): Promise<number> {
  try {
    const index = await open?.(USUAL_INDEX);
    const shards = new Set(index ? shardOfEachTensor(await readJsonFile(toRandomAccess(index))).values() : []);
    return shards.has(name) ? shards.size : 0;
  } catch (error) {
    if (error instanceof InputError) return 0;
    throw error;
  }
}

/** Nothing inside a safetensors file says that it is a shard. Only its name, or an index, can. */
export async function shardWarnings(name: string | undefined, open: OpenFile | undefined): Promise<LayoutWarning[]> {
  const total = name === undefined ? 0 : (partNamed(name)?.total ?? (await shardsInIndex(name, open)));
  const message = `This is one of the model's ${total} shards, and only its own tensors are here. Give their folder for all of it.`;
  return total > 1 ? [{ message }] : [];
}
