import type { Op } from "../../../core/plan/op-table.js";
import { Simulator } from "../../../core/simulator/index.js";
import type { NamedExtent } from "../heap/extent.js";
import { Violation } from "../types.js";

/** The event by which the program, not the allocator, makes one stream wait for another. */
export const PROGRAM_EVENT = "ready";
/** Line 1 of a plan is its header. */
const FIRST_LINE = 2;

export const streamName = (stream: number): string => `stream ${stream}`;
export const eventName = (event: number): string => `event ${event}`;

/** Such as "the write of a on stream 1". */
function describeAccess(op: Op): string {
  const { name, reads, writes, stream } = op as Extract<Op, { op: "call" }>;
  return `the ${name} of ${(reads ?? writes)![0] as string} on ${stream}`;
}

/** Tells the simulator what the program and the allocator do, as a plan, and throws a `Violation` at a race. */
export class Judge {
  private readonly plan: Op[] = [];
  private readonly simulator: Simulator;

  constructor(capacity: number, streams: number) {
    this.simulator = new Simulator({ capacity, values: "none" });
    for (let stream = 0; stream < streams; stream++) this.apply({ op: "stream", id: streamName(stream) });
  }

  /** For an op that touches no memory, and so cannot race. */
  apply(op: Op): void {
    this.simulator.apply(op, FIRST_LINE + this.plan.push(op) - 1);
  }

  access(name: "read" | "write", block: NamedExtent, stream: number): void {
    const touches = name === "read" ? { reads: [block.id] } : { writes: [block.id] };
    const op: Op = { op: "call", name, ...touches, stream: streamName(stream) };
    this.apply(op);
    const [finding] = this.simulator.state.findings;
    if (!finding) return;
    if (finding.kind !== "race") throw new Error(`The test kit made a faulty plan: ${finding.message}`);
    const rival = finding.relatedLines[0] - FIRST_LINE;
    const reuse = `${block.id} reuses bytes that are still in use`;
    const message = `${reuse}: nothing orders ${describeAccess(this.plan[rival])} before ${describeAccess(op)}.`;
    throw new Violation("race", message, { race: { plan: this.plan, rival } });
  }

  dispose(): void {
    this.simulator.dispose();
  }
}
