import type { Capture, Command, Graph, Stream } from "../../core/simulator/index.js";
import { UnsupportedError } from "../../core/support/index.js";
import type { CaptureMode, NativeGraph, NativeMemory, NativeNode } from "../addon/types.js";
import { ignoringDriverErrors } from "../gpu.js";
import type { Graphs, Table } from "./graphs.js";
import type { Resources } from "./resources.js";

const FIRST_VERSION_WITH_DRAFTS = 12030;

interface GraphInMaking {
  readonly tables: Table[];
  readonly draft?: Draft;
}

interface Draft {
  readonly native: NativeGraph;
  /** For each of the plan's nodes, the driver's nodes that it ends in. An empty fill ends in its predecessors. */
  readonly ends: Map<string, readonly NativeNode[]>;
}

/** The fields that make an op a node. */
interface NodeFields {
  readonly node?: string;
  readonly after?: readonly string[];
}

/**
 * The graphs under construction: open captures, and drafts. A draft's nodes are captured too, one at a time on the
 * draft's own stream, so that each op has only one path to the driver.
 */
export class Captures {
  private readonly open = new Map<Capture, GraphInMaking>();

  constructor(
    private readonly resources: Resources,
    private readonly graphs: Graphs,
  ) {}

  keepTable(capture: Capture, native: NativeMemory): void {
    this.open.get(capture)!.tables.push({ native, users: 1 });
  }

  begin(capture: Capture, mode: CaptureMode): void {
    const { addon, modes, streams } = this.resources;
    addon.beginCapture(streams.of(capture.origin), mode);
    this.open.set(capture, { tables: [] });
    modes.open.add(capture);
  }

  beginDraft(capture: Capture): void {
    const { addon, contexts, streams } = this.resources;
    const { id, context } = capture.origin;
    const { gpu, native } = contexts.of(context);
    if (addon.describeDriver().version < FIRST_VERSION_WITH_DRAFTS) {
      throw new UnsupportedError(
        `This asks for a draft, which needs a driver for CUDA 12.3. This one is for ${gpu.info.cudaVersion}.`,
      );
    }
    streams.create(id, context, "non-blocking");
    this.open.set(capture, { tables: [], draft: { native: addon.openDraft(native), ends: new Map() } });
  }

  /** `queue` puts the op on the draft's stream. */
  addNode(command: Command, queue: () => void): void {
    const { addon, streams } = this.resources;
    const stream = streams.of(command.stream!);
    this.extendDraft(command, (draft, after) => {
      addon.beginNodes(stream, draft, after);
      queue();
      return addon.endNodes(stream);
    });
  }

  addChild(command: Command<"launch">): void {
    const { native, tables } = this.graphs.of(command.subject);
    this.extendDraft(command, (draft, after) => [this.resources.addon.addChildGraph(draft, after, native)]);
    for (const table of tables) {
      table.users++;
      this.open.get(command.capture!)!.tables.push(table);
    }
  }

  end(capture: Capture, graph: Graph): void {
    const { addon, modes, streams } = this.resources;
    const { tables, draft } = this.open.get(capture)!;
    try {
      this.graphs.add(graph, draft?.native ?? addon.endCapture(streams.of(capture.origin)), tables);
    } catch (error) {
      ignoringDriverErrors(() => this.abandon(capture, []));
      throw error;
    }
    this.forget(capture);
    const instantiate = (): void => this.graphs.instantiateIfWhole(graph);
    // A program may instantiate a captured graph at any later time, so other open captures must not forbid it here.
    if (!draft) return modes.unjudged(instantiate);
    streams.destroy(capture.origin);
    instantiate();
  }

  /** Ends it with no graph. */
  discard(capture: Capture): void {
    const { addon, allocations } = this.resources;
    this.abandon(capture, [...capture.branches.keys()].slice(1));
    for (const { memory } of capture.liveLocals) addon.release(allocations.forget(memory));
  }

  close(): void {
    for (const capture of this.open.keys()) ignoringDriverErrors(() => this.abandon(capture, []));
  }

  private abandon(capture: Capture, joined: readonly Stream[]): void {
    const { addon, releases, streams } = this.resources;
    const { tables, draft } = this.open.get(capture)!;
    this.graphs.dropTables(tables);
    if (draft) releases.hold(draft.native);
    this.forget(capture);
    // Joining the forks lets a healthy capture end cleanly on every stream. An invalidated one refuses the joins.
    for (const fork of joined) ignoringDriverErrors(() => streams.order(fork, capture.origin));
    const end = (): void => addon.discardCapture(streams.of(capture.origin));
    if (!ignoringDriverErrors(end)) end();
  }

  private forget(capture: Capture): void {
    this.open.delete(capture);
    this.resources.modes.open.delete(capture);
  }

  private extendDraft({ capture, op }: Command, add: (draft: NativeGraph, after: NativeNode[]) => NativeNode[]): void {
    const { node, after = [] } = op as NodeFields;
    const { native, ends } = this.open.get(capture!)!.draft!;
    const added = add(native, [...new Set(after.flatMap((name) => ends.get(name)!))]);
    if (node !== undefined) ends.set(node, added);
  }
}
