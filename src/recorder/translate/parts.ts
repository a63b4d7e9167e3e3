// Builds the translator's parts for one process, and gives each the others that it needs.
import type { Sites } from "../places/sites.js";
import { FailedCalls } from "./failures/failed-calls.js";
import { Mistakes } from "./failures/mistakes.js";
import { GraphNodes } from "./graphs/nodes.js";
import type { KernelNames } from "./kernel-names.js";
import { Memory } from "./memory/memory.js";
import { VirtualMemory } from "./memory/virtual-memory.js";
import { Contexts } from "./order/contexts.js";
import { Doubts } from "./order/doubts.js";
import { Events } from "./order/events.js";
import { StreamValues } from "./order/stream-values.js";
import { Streams } from "./order/streams.js";
import type { Plan } from "./plan.js";
import { Assumptions } from "./work/assumptions.js";
import type { Cuts } from "./work/cuts.js";
import type { Footprints } from "./work/footprints.js";
import { Guesses } from "./work/guesses.js";
import { HostAccesses } from "./work/host.js";
import { Kernels } from "./work/kernels.js";
import { Transfers } from "./work/transfers.js";

export interface Counts {
  /** The calls that allocated, touched or ordered memory. If it is 0, nothing was checked. */
  calls: number;
  /** Kernel launches, outside graphs. */
  launches: number;
  /** Those of them that were not measured, since they repeated earlier ones while all work went to one stream. */
  restingLaunches: number;
  graphLaunches: number;
  /** The calls that allocate. They are counted only in a run that is to fail one on purpose. */
  allocations: number;
  failedOnPurpose: number;
}

export class Parts {
  readonly counts: Counts = {
    calls: 0,
    launches: 0,
    restingLaunches: 0,
    graphLaunches: 0,
    allocations: 0,
    failedOnPurpose: 0,
  };
  /** The files that asked the stand-in for what only a real driver has. */
  readonly needsGpu = new Set<string>();
  readonly guesses: Guesses;
  readonly failures: FailedCalls;
  readonly memory: Memory;
  readonly contexts: Contexts;
  readonly doubts: Doubts;
  readonly events: Events;
  readonly streams: Streams;
  readonly virtualMemory: VirtualMemory;
  readonly values: StreamValues;
  readonly transfers: Transfers;
  readonly kernels: Kernels;
  readonly host: HostAccesses;
  readonly nodes: GraphNodes;

  constructor(
    readonly plan: Plan,
    readonly sites: Sites,
    readonly kernelNames: KernelNames,
    readonly footprints: Footprints,
    cuts: Cuts,
  ) {
    this.memory = new Memory(plan);
    this.contexts = new Contexts(plan, (context) => this.virtualMemory.grantAllTo(context));
    this.doubts = new Doubts(plan);
    this.events = new Events(plan, this.doubts);
    this.streams = new Streams(plan, this.contexts, this.events, this.doubts, (name) => this.transfers.endLane(name));
    this.virtualMemory = new VirtualMemory(plan, this.memory, this.contexts);
    this.values = new StreamValues(plan, this.memory, this.events, this.doubts);
    this.guesses = new Guesses(this.virtualMemory);
    this.failures = new FailedCalls(plan, sites, new Mistakes(this.memory, this.virtualMemory));
    this.transfers = new Transfers(plan, sites, this.memory, this.guesses);
    const assumptions = kernelNames.isWithoutGpu ? new Assumptions(this.memory, this.virtualMemory, cuts) : undefined;
    this.kernels = new Kernels(plan, sites, this.memory, this.guesses, kernelNames, assumptions);
    this.host = new HostAccesses(plan, this.memory, this.events, sites);
    this.nodes = new GraphNodes(this.memory, this.contexts, this.events);
  }
}
