// A sharded model's index has a `weight_map`, from each tensor's name to the name of its file.
import { count, describeValue, InputError, quote } from "../../core/support/index.js";
import { type Checkpoint, checkTensorCount } from "./checkpoint.js";
import { listNames } from "./folder.js";
import { isJsonObject, type JsonObject } from "./json.js";

/** An index is untrusted input, so the file names in it must not lead out of its folder. */
function staysInFolder(name: string): boolean {
  return !/^[a-z]:|\0/i.test(name) && name.split(/[/\\]/).every((part) => part !== "" && part !== "..");
}

export function shardOfEachTensor(index: JsonObject): Map<string, string> {
  const weightMap = index.weight_map;
  if (!isJsonObject(weightMap))
    throw new InputError(`The index's weight_map is ${describeValue(weightMap)}, not an object.`);
  const names = Object.keys(weightMap);
  if (names.length === 0) throw new InputError("The index's weight_map is empty.");
  checkTensorCount(names.length);
  const shards = new Map<string, string>();
  for (const name of names) {
    const shard = weightMap[name];
    if (typeof shard !== "string" || !staysInFolder(shard)) {
      throw new InputError(
        `The index puts ${quote(name)} in ${describeValue(shard)}, which is not a file in its folder.`,
      );
    }
    shards.set(name, shard);
  }
  return shards;
}

/** Checks the shards' tensors against the index. If several shards have a tensor, the index says which one to keep. */
export function matchToIndex({ format, tensors, warnings }: Checkpoint, shards: Map<string, string>): Checkpoint {
  const kept = tensors.filter(({ name, shard }) => (shards.get(name) ?? shard) === shard);
  const found = new Set(kept.map(({ name }) => name));
  for (const [name, shard] of shards) {
    if (found.has(name)) continue;
    throw new InputError(
      `The index puts ${quote(name)} in ${quote(shard)}, which has no such tensor. They may be of different saves.`,
    );
  }
  const unlisted = [...found].filter((name) => !shards.has(name));
  if (unlisted.length === 0) return { format, tensors: kept, warnings };
  const message = `The shards have ${count(unlisted.length, "tensor")} that the index leaves out, included here: ${listNames(unlisted)}.`;
  return { format, tensors: kept, warnings: [...warnings, { message }] };
}
