import { doubtsOfUpdate, type Graph, type Region, spaceOf, type Stream } from "../../core/simulator/index.js";
import { DriverError } from "../addon/driver-error.js";
import type { NativeGraph, NativeMemory } from "../addon/types.js";
import type { Resources } from "./resources.js";

/** Pinned memory that kernels of a graph read. Child graphs share it with their originals. */
export interface Table {
  readonly native: NativeMemory;
  users: number;
}

interface MadeGraph {
  native: NativeGraph;
  isInstantiated: boolean;
  readonly tables: readonly Table[];
  readonly hasOutputs: boolean;
}

/** Whether all the memory that the graph names is there now. If not, the driver may refuse to instantiate it. */
function isWhole({ body, context }: Graph): boolean {
  const isThere = (region: Region): boolean => {
    const space = spaceOf(region);
    if (!space) return true;
    const mappings = space.mappingsIn(region.offset, region.bytes);
    return (
      space.firstGap(region) === undefined && mappings.every(({ rights }) => rights.get(context.gpu) === "read-write")
    );
  };
  if (!body.isCurrent()) return false;
  return !body.touchesVirtualMemory || body.nodes.every(({ reads, writes }) => [...reads, ...writes].every(isThere));
}

/** The finished graphs of one executor. */
export class Graphs {
  private readonly graphs = new Map<number, MadeGraph>();
  /** Destroyed graphs with outputs. An output has its address only while its graph exists, and may still be named. */
  private readonly keptForOutputs: NativeGraph[] = [];

  constructor(private readonly resources: Resources) {}

  of({ id }: Graph): MadeGraph {
    return this.graphs.get(id)!;
  }

  add({ id, body }: Graph, native: NativeGraph, tables: readonly Table[]): void {
    this.graphs.set(id, { native, isInstantiated: false, tables, hasOutputs: body.outputs.length > 0 });
  }

  /** A graph that lacks memory is instantiated at its first launch, by when the simulator has seen the memory. */
  instantiateIfWhole(graph: Graph): void {
    if (isWhole(graph)) this.instantiate(graph);
  }

  launch(graph: Graph, stream: Stream, raced: boolean): void {
    const { addon, allocations, contexts, modes, streams } = this.resources;
    const { outputs, frees } = graph.body;
    const { native, isInstantiated } = this.of(graph);
    if (!isInstantiated) modes.unjudged(() => this.instantiate(graph));
    // After a race, other streams may still be using what this launch frees.
    if (raced && outputs.length + frees.size > 0) contexts.waitForAll();
    addon.launchGraph(streams.of(stream), native);
    for (const block of [...outputs, ...frees.keys()]) {
      if (block.bytes > 0) addon.noteGraphMemory(allocations.of(block.memory).native, !frees.has(block));
    }
  }

  /**
   * The simulator assumes that a doubtful update works. If the driver refuses, this switches to the new graph, as a
   * program would.
   */
  update(graph: Graph, from: Graph): void {
    const [old, fresh] = [this.of(graph), this.of(from)];
    // The driver updates from a graph that allocates memory only while that graph is a draft.
    this.resources.modes.unjudged(() => this.revert(fresh));
    if (old.isInstantiated && isWhole(from) && this.tryUpdate(graph, from)) {
      [old.native, fresh.native] = [fresh.native, old.native];
      [old.isInstantiated, fresh.isInstantiated] = [false, true];
    } else if (old.isInstantiated) {
      // Nothing else would put the next launch behind the earlier ones.
      this.resources.contexts.waitForAll();
    }
    this.graphs.set(graph.id, fresh).set(from.id, old);
    this.resources.modes.unjudged(() => this.destroy(from));
  }

  destroy(graph: Graph): void {
    const made = this.of(graph);
    if (made.hasOutputs) {
      // The driver can lose track of live memory whose executable is gone. The simulator warns of that.
      if (!graph.body.outputs.some(({ phase }) => phase === "live")) this.revert(made);
      this.keptForOutputs.push(made.native);
    } else this.resources.addon.release(made.native);
    this.graphs.delete(graph.id);
    this.dropTables(made.tables);
  }

  dropTables(tables: readonly Table[]): void {
    for (const table of tables) if (--table.users === 0) this.resources.releases.hold(table.native);
  }

  close(): void {
    for (const { native, tables } of this.graphs.values()) {
      this.resources.releases.hold(native);
      this.dropTables(tables);
    }
    for (const native of this.keptForOutputs.splice(0)) this.resources.releases.hold(native);
    this.graphs.clear();
  }

  private instantiate(graph: Graph): void {
    this.resources.addon.instantiate(this.of(graph).native, graph.autoFree);
    this.of(graph).isInstantiated = true;
  }

  private revert(made: MadeGraph): void {
    if (made.isInstantiated) this.resources.addon.revertToDraft(made.native);
    made.isInstantiated = false;
  }

  /** Returns false if the driver refuses an update that the simulator doubted. Any other refusal is a divergence. */
  private tryUpdate(graph: Graph, from: Graph): boolean {
    try {
      this.resources.addon.updateGraph(this.of(graph).native, this.of(from).native);
      return true;
    } catch (error) {
      const isRefusal = error instanceof DriverError && error.code === "CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE";
      if (isRefusal && doubtsOfUpdate(graph.body.nodes, from.body.nodes)) return false;
      throw error;
    }
  }
}
