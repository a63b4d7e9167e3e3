import type { Capture, Graph, Stream } from "../../core/simulator/index.js";
import type { Addon, NativeGraph, NativeMemory } from "../addon/types.js";
import { ignoringDriverErrors } from "../gpu.js";
import type { Releases } from "./releases.js";
import type { Streams } from "./streams.js";

interface OpenCapture {
  /** Memory that the graph's kernels need. */
  readonly tables: NativeMemory[];
  hasWork: boolean;
}

/** The open captures and the graphs of one executor. */
export class Graphs {
  readonly captures = new Map<Capture, OpenCapture>();
  private readonly graphs = new Map<number, { native: NativeGraph; tables: NativeMemory[] }>();

  constructor(
    private readonly addon: Addon,
    private readonly streams: Streams,
    private readonly releases: Releases,
  ) {}

  get isCapturing(): boolean {
    return this.captures.size > 0;
  }

  begin(capture: Capture): void {
    this.addon.beginCapture(this.streams.of(capture.origin));
    this.captures.set(capture, { tables: [], hasWork: false });
  }

  end(capture: Capture, graph: Graph): void {
    const { tables, hasWork } = this.captures.get(capture)!;
    const stream = this.streams.of(capture.origin);
    try {
      // The launches of a graph are ordered among themselves, which a driver may not bother with for an empty one.
      if (!hasWork) this.streams.contextOf(capture.origin).kernels.nothing(stream);
      this.graphs.set(graph.id, { native: this.addon.endCapture(stream), tables });
      this.captures.delete(capture);
    } catch (error) {
      ignoringDriverErrors(() => this.discard(capture, []));
      throw error;
    }
  }

  discard(capture: Capture, joined = [...capture.branches.keys()].slice(1)): void {
    for (const table of this.captures.get(capture)!.tables) this.releases.hold(table);
    this.captures.delete(capture);
    // A capture that is whole ends cleanly on every stream. One that a failed call has spoilt refuses the joins.
    for (const fork of joined) ignoringDriverErrors(() => this.streams.order(fork, capture.origin));
    this.addon.discardCapture(this.streams.of(capture.origin));
  }

  launch(graph: Graph, stream: Stream): void {
    this.addon.launchGraph(this.streams.of(stream), this.graphs.get(graph.id)!.native);
  }

  destroy({ id }: Graph): void {
    const { native, tables } = this.graphs.get(id)!;
    if (this.isCapturing) this.releases.hold(native);
    else this.addon.release(native);
    for (const table of tables) this.releases.hold(table);
    this.graphs.delete(id);
  }

  close(): void {
    for (const capture of this.captures.keys()) {
      ignoringDriverErrors(() => this.discard(capture, []));
      ignoringDriverErrors(() => this.addon.discardCapture(this.streams.of(capture.origin)));
    }
    for (const { native, tables } of this.graphs.values()) {
      for (const each of [native, ...tables]) this.releases.hold(each);
    }
    this.graphs.clear();
  }
}
