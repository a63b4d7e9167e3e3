import { threadOf } from "../../core/plan/op-table.js";
import {
  type Command,
  type Executor,
  Pages,
  type ReadValue,
  type Region,
  spaceOf,
  type Stream,
} from "../../core/simulator/index.js";
import type { CaptureMode } from "../addon/types.js";
import type { Gpu } from "../gpu.js";
import { Captures } from "./captures.js";
import { advise, copy, fill, kernel, prefetch } from "./device-work.js";
import { Graphs } from "./graphs.js";
import { load, read, stagedCopy, store, write } from "./host-access.js";
import { allocate, freeOutput, isOutput, release } from "./lifetimes.js";
import { Resources } from "./resources.js";
import { VirtualMemory } from "./virtual-memory.js";

export interface ExecutorOptions {
  /**
   * Releasing memory waits for the whole GPU, and so hides any missing order among the work before it. Freed memory up
   * to this total is held back until the plan itself waits for everything. By default none is.
   */
  readonly holdFreedBytes?: number;
}

/**
 * Carries out one simulator's commands on a GPU. It queues no work that the plan does not have, so an order that the
 * driver lacks shows. A failure of the driver comes out as a `DriverError`.
 */
export class GpuExecutor implements Executor {
  readonly resources: Resources;
  private readonly graphs: Graphs;
  private readonly captures: Captures;
  private readonly virtualMemory: VirtualMemory;

  constructor(
    readonly gpu: Gpu,
    { holdFreedBytes = 0 }: ExecutorOptions = {},
  ) {
    this.resources = new Resources(gpu, holdFreedBytes);
    this.graphs = new Graphs(this.resources);
    this.captures = new Captures(this.resources, this.graphs);
    this.virtualMemory = new VirtualMemory(this.resources);
  }

  execute(command: Command): ReadValue | void {
    const { modes, releases } = this.resources;
    releases.keepWithinBounds();
    if (command.after)
      return command.kind === "launch"
        ? this.captures.addChild(command)
        : this.captures.addNode(command, () => this.dispatch(command));
    return modes.isCapturing
      ? modes.asThread(threadOf(command.op), () => this.dispatch(command))
      : this.dispatch(command);
  }

  /** The host's side of a `write`, from `offset` in the region on. */
  store(to: Region, source: Uint8Array, stream: Stream | undefined, offset = 0): void {
    store(this.resources, to, source, stream, offset);
  }

  /** The host's side of a `read`, from `offset` in the region on. */
  load(from: Region, target: Uint8Array, stream: Stream | undefined, offset = 0, thread = "main"): void {
    this.resources.modes.asThread(thread, () => load(this.resources, from, target, stream, offset));
  }

  /** Fetches bytes from any GPU, granting access if needed. Use it only once the plan and its work have ended. */
  loadAtEnd(from: Region, target: Uint8Array, offset: number): void {
    const { addon, allocations, contexts } = this.resources;
    const [native, at] = allocations.locate(from);
    const start = at + offset;
    const space = spaceOf(from);
    if (!space) return addon.copyToArray(contexts.of(from.memory.context).legacy, native, start, target);
    for (const mapping of space.mappingsIn(start, target.length)) {
      const { context } = mapping.pages.memory;
      const first = Math.max(start, mapping.start);
      if (!mapping.rights.has(context.gpu)) this.virtualMemory.setAccess([mapping], context.gpu, "read");
      addon.copyToArray(
        contexts.of(context).legacy,
        native,
        first,
        target.subarray(first - start, mapping.end - start),
      );
    }
  }

  /**
   * Keeps a stream busy, to expose work that came after it only by luck. On a capturing stream the delay is recorded,
   * and must be joined like any other work.
   */
  delay(stream: Stream, microseconds: number): void {
    const { contexts, streams } = this.resources;
    contexts.of(stream.context).kernels.delay(streams.of(stream), microseconds);
  }

  /** Waits for all work and releases all that this executor made, whatever the driver says. The GPU stays open. */
  close(): void {
    for (const each of [this.captures, this.graphs, this.virtualMemory, this.resources]) each.close();
  }

  protected allocate(command: Command<"alloc" | "arena">): void {
    allocate(this.resources, command);
  }

  protected write(command: Command<"write">): void {
    write(this.resources, command);
  }

  protected read(command: Command<"read">): ReadValue | void {
    return read(this.resources, command);
  }

  /** A plan does not hold the code that a `call` stands for, so an empty kernel takes its place in the stream. */
  protected call({ stream }: Command<"call">): void {
    const { contexts, streams } = this.resources;
    contexts.of(stream!.context).kernels.nothing(streams.of(stream!));
  }

  protected callback({ stream }: Command<"callback">): void {
    this.resources.addon.queueHostFunction(this.resources.streams.of(stream!), 0);
  }

  protected captureModeOf({ op }: Command<"capture">): CaptureMode {
    return op.mode ?? "global";
  }

  private dispatch(command: Command): ReadValue | void {
    const { resources, captures, graphs, virtualMemory } = this;
    const { contexts, modes, streams } = resources;
    // Used only by the kinds of command that always have a stream.
    const stream = command.stream!;
    switch (command.kind) {
      case "alloc":
      case "arena":
        return this.allocate(command);
      case "free":
        if (isOutput(command)) return freeOutput(resources, command);
        if (command.subject instanceof Pages) return virtualMemory.releasePages(command.subject.memory);
        return command.releases && release(resources, command.releases, command);
      case "addresses":
        return virtualMemory.reserve(command.subject.memory);
      case "pages":
        return virtualMemory.createPages(command.subject.memory);
      case "map":
        return virtualMemory.map(command.subject);
      case "grant":
        return virtualMemory.grant(command);
      case "unmap":
        return virtualMemory.unmap(command);
      case "write":
        return command.op.failed ? undefined : this.write(command);
      case "read":
        return this.read(command);
      case "fill":
        return fill(resources, command);
      case "copy":
        // If the host waits for this copy, the driver does the waiting, so no sync is added here.
        return command.isStaged ? stagedCopy(resources, command) : copy(resources, command);
      case "kernel":
        return kernel(resources, captures, command);
      case "call":
        return this.call(command);
      case "callback":
        return this.callback(command);
      case "advise":
        return advise(resources, command);
      case "prefetch":
        return prefetch(resources, command);
      case "context":
        return void contexts.create(command.subject.id, command.subject.gpu.ordinal);
      case "gpu": {
        const { context, legacy } = command.subject;
        contexts.create(context.id, context.gpu.ordinal);
        return streams.create(legacy.id, context, "legacy");
      }
      case "peer-access": {
        const { pool = false, disable = false } = command.op;
        return contexts.setPeerAccess(command.subject.user, command.subject.owner, pool, !disable);
      }
      case "stream": {
        const { id, context, blocking } = command.subject;
        return streams.create(id, context, blocking ? "blocking" : "non-blocking");
      }
      case "event":
        return void streams.eventOf(command.subject);
      case "record":
      case "wait":
        return streams[command.kind](stream, command.subject.event, command.external !== undefined);
      case "sync":
        return this.sync(command);
      case "capture":
        return captures.begin(command.subject, this.captureModeOf(command));
      case "capture-mode":
        return modes.set(threadOf(command.op), command.op.mode);
      case "draft":
        return captures.beginDraft(command.subject);
      case "end-capture":
      case "instantiate": {
        const { capture, graph } = command.subject;
        if (graph) return captures.end(capture, graph);
        return captures.discard(capture);
      }
      case "update":
        return graphs.update(command.subject.graph, command.subject.from);
      case "launch":
        return graphs.launch(command.subject, stream, command.raced);
      case "destroy":
        return this.destroy(command);
      case "reserve":
      case "block":
      case "view":
      case "stamp":
      case "check":
        return;
      default:
        return command satisfies never;
    }
  }

  private sync({ hostWaits }: Command<"sync">): void {
    const { addon, contexts, releases, streams } = this.resources;
    if (typeof hostWaits !== "object") releases.waitAndReleaseAll();
    else if ("event" in hostWaits) addon.syncEvent(streams.eventOf(hostWaits.event));
    else if ("gpu" in hostWaits) addon.syncContext(contexts.of(hostWaits).native);
    else addon.syncStream(streams.of(hostWaits));
  }

  private destroy({ step, subject: { stream, event, graph } }: Command<"destroy">): void {
    const { modes, streams } = this.resources;
    if (stream) streams.destroy(stream);
    if (event) streams.destroyEvent(event);
    if (!graph) return;
    // A graph whose name was rebound is destroyed by no call in the plan, so an open capture must not forbid it.
    if (step.op.op === "destroy") this.graphs.destroy(graph);
    else modes.unjudged(() => this.graphs.destroy(graph));
  }
}
