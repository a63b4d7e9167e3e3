import { contractIn, DEFAULT_RUNS } from "../options.js";
import { opsBeforeRefill, type Outcome } from "../runner.js";
import { indexOfBlock } from "../steps.js";
import type { AllocatorOp, AllocatorOptions } from "../types.js";
import { fieldsOf, foldOps, type Loop, MOST_SPELT_OPS } from "./folding.js";

/** How a failure came about. */
export interface Origin {
  readonly options: AllocatorOptions;
  readonly awaits: boolean;
  /** Absent after a replay. */
  readonly runIndex?: number;
}

/** A case of more ops reads better with loops, if it has any. */
const MOST_PLAIN_OPS = 30;
const SEARCH_KEYS = ["capacity", "minCapacity", "maxCapacity", "workloads", "maxOps"] as const;

const literalOf = (value: unknown): string => JSON.stringify(value).replaceAll(",", ", ");

function opLiteral(op: AllocatorOp, nameOf: (id: string) => string): string {
  const valueOf = (key: string, value: unknown): string =>
    key === "id"
      ? nameOf(value as string)
      : key === "ids"
        ? `[${(value as string[]).map(nameOf).join(", ")}]`
        : literalOf(value);
  return `{ ${fieldsOf(op)
    .map(([key, value]) => `${key}: ${valueOf(key, value)}`)
    .join(", ")} },`;
}

/** In a long case blocks go by number, so that a loop can name them. */
function loopLines({ body, strides, turns }: Loop): string[] {
  const nameOf = (stride: number) => (id: string) =>
    stride ? `\`b\${${indexOfBlock(id)} + ${stride} * turn}\`` : `"b${indexOfBlock(id)}"`;
  const lines = body.map((op, at) => opLiteral(op, nameOf(strides[at])));
  if (turns === 1) return lines;
  return [`...Array.from({ length: ${turns} }, (_, turn) => [`, ...lines.map((line) => `  ${line}`), "]).flat(),"];
}

function sourceOf(name: string, check: string, awaits: boolean, settings: object, rest: string[]): string {
  const call = awaits ? `${name}Async` : name;
  const entries = Object.entries(settings).filter(([, value]) => value !== undefined);
  return [
    `import { ${call} } from "memtwin/testing";`,
    "",
    `test("the allocator passes the ${check} check", ${awaits ? "async " : ""}() => {`,
    `  ${awaits ? "await " : ""}${call}(make, {`,
    ...[...entries.map(([key, value]) => `${key}: ${literalOf(value)},`), ...rest].map((line) => `    ${line}`),
    "  });",
    "});",
  ].join("\n");
}

/** Source text that fails in the same way until the fault is fixed. */
export function testSourceOf(outcome: Outcome, { options, awaits, runIndex }: Origin, seed?: number): string {
  const { check } = outcome.violation!;
  // A replay ends by asking for the heap again, as every run does, so those requests need not be spelt out.
  const ops = opsBeforeRefill(outcome);
  const loops = foldOps(ops, MOST_PLAIN_OPS);
  if (!loops && ops.length > MOST_SPELT_OPS && runIndex !== undefined) {
    const search = Object.fromEntries(SEARCH_KEYS.map((key) => [key, options[key]]));
    // With fewer runs than the search had, this run might be scheduled as the deepest, and so get other steps.
    const runs = Math.max(runIndex + 1, Math.min(options.runs ?? DEFAULT_RUNS, DEFAULT_RUNS));
    const settings = { ...contractIn(options), ...search, seed, runs };
    const shard = `shard: { index: ${runIndex}, count: ${runs} }, // The one run that failed.`;
    const trace = options.trace === undefined ? [] : ["trace, // The same as before."];
    return sourceOf("checkAllocator", check, awaits, settings, [shard, ...trace]);
  }
  const lines = loops?.some(({ turns }) => turns > 1)
    ? loops.flatMap(loopLines)
    : ops.map((op) => opLiteral(op, literalOf));
  const rest = ["ops: [", ...lines.map((line) => `  ${line}`), "],"];
  return sourceOf("replayAllocator", check, awaits, { capacity: outcome.capacity, ...contractIn(options) }, rest);
}
