import { textChunksOf } from "../core/io/text-source.js";
import { type Plan, type PlanReader, wholePlanReader } from "../core/plan/reader.js";
import { readChunks } from "./files.js";

export async function readPlanWith<Result>(reader: PlanReader<Result>, path: string): Promise<Result> {
  for await (const text of textChunksOf(readChunks(path))) reader.push(text);
  return reader.end();
}

/** A whole plan file, with `capacity` in place of its header's if that is given. */
export async function readPlan(path: string, capacity: number | undefined): Promise<Plan> {
  const plan = await readPlanWith(wholePlanReader(), path);
  return capacity === undefined ? plan : { ...plan, header: { ...plan.header, capacity } };
}
