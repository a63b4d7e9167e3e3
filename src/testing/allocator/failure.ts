import { count } from "../../core/support/index.js";
import { CONTRACT_KEYS } from "./options.js";
import { drawHeap } from "./picture.js";
import { opsBeforeRefill, type Outcome } from "./runner.js";
import type { AllocatorContract, AllocatorFailure, AllocatorOp } from "./types.js";

const MOST_LISTED_OPS = 40;

/** An op of a failure in a few words, such as `a = allocate(4) → 0`. */
export function describeAllocatorOp(op: AllocatorOp): string {
  if (op.op === "free") return `free(${op.id})`;
  const list = (items: readonly unknown[]): string => `[${items.join(", ")}]`;
  const [names, request, answer] =
    op.op === "allocate"
      ? [op.id, `allocate(${op.bytes})`, op.offset]
      : [list(op.ids), `reserve(${list(op.bytes)})`, op.offsets && list(op.offsets)];
  if (answer === null) return `${request} → refused`;
  return answer === undefined ? request : `${names} = ${request} → ${answer}`;
}

function literalOf(op: AllocatorOp): string {
  const fields = Object.entries(op).filter(([key]) => !key.startsWith("offset"));
  return `{ ${fields.map(([key, value]) => `${key}: ${JSON.stringify(value).replaceAll(",", ", ")}`).join(", ")} }`;
}

function testOf(outcome: Outcome, contract: AllocatorContract, awaits: boolean): string {
  const { capacity, violation } = outcome;
  const settings = Object.entries(contract).filter(
    ([key, value]) => CONTRACT_KEYS.includes(key) && value !== undefined,
  );
  const replay = awaits ? "replayAllocatorAsync" : "replayAllocator";
  // A replay ends by asking for the whole heap, as every run does, so those requests need not be spelt out.
  const opLines = opsBeforeRefill(outcome).map((op) => `      ${literalOf(op)},`);
  return [
    `import { ${replay} } from "memtwin/testing";`,
    "",
    `test("the allocator passes the ${violation!.check} check", ${awaits ? "async " : ""}() => {`,
    `  ${awaits ? "await " : ""}${replay}(make, {`,
    ...[["capacity", capacity], ...settings].map(([key, value]) => `    ${key}: ${JSON.stringify(value)},`),
    "    ops: [",
    ...opLines,
    "    ],",
    "  });",
    "});",
  ].join("\n");
}

export function failureOf(
  outcome: Outcome,
  contract: AllocatorContract,
  awaits: boolean,
  origin: Pick<AllocatorFailure, "seed" | "runs" | "workload" | "originalOps" | "repeatable">,
): AllocatorFailure {
  const { capacity, ops } = outcome;
  const { check, message, detail } = outcome.violation!;
  const blocks = outcome.blocks.map((block) => ({ ...block, faulty: false }));
  if (detail.block) blocks.push({ ...detail.block, faulty: true });
  blocks.sort((a, b) => a.offset - b.offset);
  const picture = drawHeap(capacity, blocks);
  const test = testOf(outcome, contract, awaits);
  return { check, message, ...origin, capacity, align: contract.align ?? 1, ops, blocks, picture, test };
}

export function formatFailure(failure: AllocatorFailure, testHeading: string): string {
  const { check, message, seed, runs, workload, originalOps = 0, capacity, ops } = failure;
  const indent = (text: string): string => text.replace(/^(?=.)/gm, "  ");
  const listed = ops.map((op, at) => `${String(at + 1).padStart(2)}. ${describeAllocatorOp(op)}`);
  if (ops.length > MOST_LISTED_OPS) listed.splice(MOST_LISTED_OPS / 2, ops.length - MOST_LISTED_OPS, "    …");
  const shrunk = originalOps <= ops.length ? "" : `, shrunk from ${count(originalOps, "op")} to ${ops.length}`;
  return [
    `${check}: ${message}`,
    seed !== undefined && `Found with seed ${seed} in run ${runs} (${workload})${shrunk}.`,
    check === "policy" && failure.align === 1 && "If the allocator rounds its requests up, give its align.",
    !failure.repeatable && "These calls did not fail a second time: the allocator depends on more than its own calls.",
    `\nOn a new heap of ${count(capacity, "byte")}${ops.length === 0 ? ", before any request" : ""}:`,
    ops.length > 0 && indent(listed.join("\n")),
    `\n${indent(failure.picture)}`,
    `\n${testHeading}\n\n${indent(failure.test)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** An allocator failed a check. The message is the whole report, and `failure` is the same as data. */
export class AllocatorError extends Error {
  override name = "AllocatorError";
  readonly failure!: AllocatorFailure;

  constructor(failure: AllocatorFailure, cause?: unknown) {
    super(formatFailure(failure, "A test to paste:"), cause === undefined ? undefined : { cause });
    // Test runners print an error's enumerable fields, which would say it all twice.
    Object.defineProperty(this, "failure", { value: failure, enumerable: false });
  }
}
