// Shrinks an out-of-memory or fragmented plan. Every block that fills the heap is needed, so no op can be cut, but the
// blocks can be merged.
import type { Extents, FreeExtent } from "../../core/extents/extents.js";
import type { Op } from "../../core/plan/op-table.js";
import type { Plan, PlanStep } from "../../core/plan/reader.js";
import { DEFAULT_ARENA_ALIGN } from "../../core/plan/consistency.js";
import type { Finding } from "../../core/simulator/index.js";
import { roundUp, totalOf } from "../allocator/heap/extent.js";
import { afterRunning } from "./findings-of.js";

/** The line of an op that the long plan does not have. */
export const MADE_UP_LINE = 0;

const SITE = "stands for all that was live";

/** The largest holes, enough of them to have room for the batch in sum. */
function holesFor(extents: Extents, sizes: readonly number[], align: number): FreeExtent[] {
  let lacking = totalOf(sizes.map((bytes) => roundUp(bytes, align)));
  const holes = [];
  for (const hole of extents.freeExtents().sort((one, other) => other.bytes - one.bytes)) {
    if (lacking <= 0) break;
    holes.push(hole);
    lacking -= hole.bytes;
  }
  return holes;
}

/** Ops that leave an arena full but for these holes. */
function fillAround(holes: readonly FreeExtent[], arena: Op<"arena">): Op[] {
  const leases: { id: string; bytes: number; isHole?: boolean }[] = [];
  let end = 0;
  for (const { offset, bytes } of holes.toSorted((one, other) => one.offset - other.offset)) {
    leases.push({ id: `live@${end}`, bytes: offset - end }, { id: `hole@${offset}`, bytes, isHole: true });
    end = offset + bytes;
  }
  const taken = [...leases, { id: `live@${end}`, bytes: arena.bytes - end }].filter(({ bytes }) => bytes > 0);
  return [
    {
      op: "reserve",
      arena: arena.id,
      ids: taken.map(({ id }) => id),
      bytes: taken.map(({ bytes }) => bytes),
      site: SITE,
    },
    ...leases.filter(({ isHole }) => isHole).map(({ id }): Op => ({ op: "free", id })),
  ];
}

/** A few ops that refuse the same request for the same reason, if the finding is a refusal. The caller checks them. */
export function condensed(plan: Plan, { kind, line }: Finding): PlanStep[] | undefined {
  if (kind !== "out-of-memory" && kind !== "fragmented") return undefined;
  const refused = plan.steps.find((step) => step.line === line)!;
  const before = plan.steps.filter((step) => step.line < line);
  const madeUp = (ops: Op[]): PlanStep[] => ops.map((op) => ({ op, line: MADE_UP_LINE }));
  const { op } = refused;

  return afterRunning({ ...plan, steps: before }, (simulator) => {
    if (op.op === "alloc" || op.op === "arena" || op.op === "pages") {
      const live: Op = { op: "alloc", id: `live@${line}`, bytes: simulator.state.gpus[0].usage.bytes, site: SITE };
      const request = { ...op, context: undefined, ...(op.op === "alloc" && { stream: undefined }) };
      return [...madeUp([live]), { op: request, line }];
    }
    if (op.op !== "reserve") return undefined;
    const creation = before.findLast((step) => step.op.op === "arena" && step.op.id === op.arena)!;
    const arena = creation.op as Op<"arena">;
    const extents = simulator.arenaOf(op.arena)!;
    const holes =
      kind === "fragmented"
        ? holesFor(extents, op.bytes, arena.align ?? DEFAULT_ARENA_ALIGN)
        : [{ offset: 0, bytes: extents.statistics().freeBytes }].filter(({ bytes }) => bytes > 0);
    return [creation, ...madeUp(fillAround(holes, arena)), refused];
  });
}
