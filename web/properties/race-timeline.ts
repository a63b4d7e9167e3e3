import { type Op, parsePlan, planTimeline, type Timeline } from "memtwin";

/** The op as the allocator's author thinks of it, where the plan's own words are longer than a lane is wide. */
function shortTextOf(op: Op): string | undefined {
  if (op.op === "block") return `allocate ${op.id}`;
  if (op.op === "alloc") return `new ${op.id}`;
  return op.op === "call" ? `${op.name} ${(op.reads ?? op.writes)![0] as string}` : undefined;
}

/** The plan of a race, for drawing. It begins by creating every stream, which is left out, as are idle streams. */
export function raceTimeline(plan: string): Timeline {
  const timeline = planTimeline(plan);
  const ops = parsePlan(plan).steps.map(({ op }) => op);
  const first = ops.findIndex(({ op }) => op !== "stream");
  const steps = timeline.steps.map((step, at) => ({ ...step, text: shortTextOf(ops[at]) ?? step.text })).slice(first);
  const busy = new Set(steps.map(({ stream }) => stream));
  return {
    ...timeline,
    steps,
    streams: timeline.streams.filter((name) => busy.has(name)),
    lanes: timeline.lanes.filter(({ name }) => busy.has(name)),
    links: timeline.links.map(({ kind, from, to }) => ({ kind, from: from - first, to: to - first })),
    arenas: [],
  };
}
