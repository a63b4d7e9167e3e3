import { decompressed } from "../core/io/byte-source.js";
import { textChunksOf } from "../core/io/text-source.js";
import { type Plan, wholePlanReader } from "../core/plan/reader.js";
import { InputError } from "../core/support/index.js";
import { HEAD_NAMES, kindOfHead, SNIFFED_BYTES } from "../formats/head.js";
import { readChunks } from "./files.js";

const TO_PLAN = "To make a plan of it, run: memtwin replay FILE --to-plan plan.jsonl";
const ADVICE = { snapshot: TO_PLAN, profile: TO_PLAN, layout: "Give it to memtwin layout." };

/** Hands `read` a file's bytes. If it refuses them, and they are another command's kind of file, the error says that. */
export async function readNamingKind<Result>(
  wanted: "plan" | "recording",
  path: string,
  read: (chunks: AsyncIterable<Uint8Array>) => Promise<Result>,
): Promise<Result> {
  let head = Buffer.alloc(0);
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for await (const chunk of decompressed(readChunks(path))) {
      if (head.length < SNIFFED_BYTES) head = Buffer.concat([head, chunk.subarray(0, SNIFFED_BYTES)]);
      yield chunk;
    }
  }
  try {
    return await read(chunks());
  } catch (error) {
    const kind = error instanceof InputError ? kindOfHead(head) : undefined;
    if (!kind || kind === "plan") throw error;
    const advice = wanted === "plan" ? ADVICE[kind] : "memtwin diff --record writes one.";
    throw new InputError(`This looks like ${HEAD_NAMES[kind]}, not a ${wanted}. ${advice}`);
  }
}

/** A whole plan file, with `capacity` in place of its header's if that is given. */
export async function readPlan(path: string, capacity: number | undefined): Promise<Plan> {
  const plan = await readNamingKind("plan", path, async (chunks) => {
    const reader = wholePlanReader();
    for await (const text of textChunksOf(chunks)) reader.push(text);
    return reader.end();
  });
  return capacity === undefined ? plan : { ...plan, header: { ...plan.header, capacity } };
}
