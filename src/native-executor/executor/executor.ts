import {
  type Command,
  type Executor,
  expectedBytes,
  isDeviceOnly,
  isLegacy,
  type Memory,
  type ReadValue,
  readValueOf,
  type Region,
  type Rope,
  type Stream,
} from "../../core/simulator/index.js";
import { UnsupportedError } from "../../core/support/index.js";
import { isOutOfMemory } from "../addon/driver-error.js";
import type { Addon, NativeMemory, NativeStream } from "../addon/types.js";
import type { Gpu } from "../gpu.js";
import { createSha256 } from "../sha256.js";
import { Allocations } from "./allocations.js";
import { Graphs } from "./graphs.js";
import type { KernelBuffer } from "./kernels.js";
import { Releases } from "./releases.js";
import { Streams } from "./streams.js";

const WRITE_CHUNK_BYTES = 4 * 2 ** 20;
const NO_BYTES = new Uint8Array(0);

export interface ExecutorOptions {
  /**
   * Releasing memory waits for the whole GPU, and so hides any missing order among the work before it. Freed memory up
   * to this total is held back until the plan itself waits for everything. By default none is.
   */
  readonly holdFreedBytes?: number;
}

/** Carries out one simulator's commands on a GPU. A failure of the driver comes out as a `DriverError`. */
export class GpuExecutor implements Executor {
  readonly addon: Addon;
  readonly allocations: Allocations;
  readonly streams: Streams;
  private readonly graphs: Graphs;
  private readonly releases: Releases;

  constructor(
    readonly gpu: Gpu,
    { holdFreedBytes = 0 }: ExecutorOptions = {},
  ) {
    this.addon = gpu.addon;
    this.allocations = new Allocations(gpu);
    this.streams = new Streams(gpu);
    this.releases = new Releases(this.addon, this.streams, holdFreedBytes);
    this.graphs = new Graphs(this.addon, this.streams, this.releases);
  }

  execute(command: Command): ReadValue | void {
    const { addon, streams, graphs } = this;
    // Only the kinds that are always on a stream use this.
    const stream = command.stream!;
    switch (command.kind) {
      case "alloc":
      case "arena":
        return this.allocate(command);
      case "free":
        return command.releases && this.release(command.releases, command);
      case "write":
        return command.op.failed ? undefined : this.write(command);
      case "read":
        return this.read(command);
      case "fill":
        return this.fill(command);
      case "copy":
        this.copy(command);
        return command.hostWaits && this.sync(command);
      case "kernel":
        return this.kernel(command);
      case "call":
        return this.call(command);
      case "advise": {
        const { advice, location = "device", unset = false } = command.op;
        return addon.advise(...this.hinted(command.subject), advice, location, unset);
      }
      case "prefetch": {
        const range = this.hinted(command.subject);
        this.keepOrder(command);
        return addon.prefetch(streams.of(stream), ...range, command.op.location ?? "device");
      }
      case "context":
        return void streams.createContext(command.subject.id);
      case "stream":
        return streams.create(command.subject);
      case "record":
        this.keepOrder(command);
        return streams.record(command.subject, stream);
      case "wait":
        addon.wait(streams.of(stream), streams.eventOf(command.subject));
        return this.keepOrder(command);
      case "sync":
        return this.sync(command);
      case "capture":
        return graphs.begin(command.subject);
      case "end-capture":
        return this.endCapture(command);
      case "launch":
        return graphs.launch(command.subject, stream);
      case "destroy": {
        const { stream: ended, event, graph } = command.subject;
        if (ended) streams.destroy(ended);
        if (event) streams.destroyEvent(event);
        return graph && graphs.destroy(graph);
      }
      case "reserve":
      case "view":
      case "stamp":
      case "check":
        return;
      default:
        return command satisfies never;
    }
  }

  /** The host's side of a `write`, from `offset` in the region on. */
  store(to: Region, source: Uint8Array, stream: Stream | undefined, offset = 0): void {
    const [native, at] = this.locate(to);
    const on = this.prepareHostAccess(to, source.length, stream);
    if (on === undefined) this.addon.store(native, at + offset, source);
    else this.addon.copyFromArray(on, native, at + offset, source);
  }

  /** The host's side of a `read`, from `offset` in the region on. */
  load(from: Region, target: Uint8Array, stream: Stream | undefined, offset = 0): void {
    const [native, at] = this.locate(from);
    const on = this.prepareHostAccess(from, target.length, stream);
    if (on === undefined) this.addon.load(native, at + offset, target);
    else this.addon.copyToArray(on, native, at + offset, target);
  }

  /**
   * Keeps a stream busy, so that work which only happened to come after it no longer does. On a capturing stream it is
   * recorded, and must be joined like any other work.
   */
  delay(stream: Stream, microseconds: number): void {
    this.streams.contextOf(stream).kernels.delay(this.streams.of(stream), microseconds);
  }

  /** Waits for all work and releases all that this executor made, whatever the driver says. The GPU stays open. */
  close(): void {
    this.graphs.close();
    this.releases.close();
    this.allocations.close();
    this.streams.close();
  }

  /** The addon's memory, and the region's offset in it. */
  locate({ memory, offset }: Region): [NativeMemory, number] {
    const { native, start } = this.allocations.of(memory);
    return [native, start + offset];
  }

  protected allocate(command: Command<"alloc" | "arena">): void {
    const { memory } = command.subject;
    const { stream } = command;
    if (memory.kind === "managed") this.require("managed", "managed memory");
    if (stream) this.require("memoryPools", "stream-ordered memory");
    this.keepOrder(command);
    const on = stream ? this.streams.of(stream) : this.streams.anyStreamOf(memory.context);
    try {
      this.allocations.allocate(memory, on);
    } catch (error) {
      if (!isOutOfMemory(error) || this.graphs.isCapturing) throw error;
      // The twin counts as free what we, the driver's pool or its graphs may still hold.
      this.releases.waitAndReleaseAll();
      this.addon.trimGraphMemory(this.gpu.context(0).native);
      this.allocations.allocate(memory, on);
    }
  }

  protected release(memory: Memory, command: Command<"free">): void {
    const { native } = this.allocations.of(memory);
    const { isCapturing } = this.graphs;
    const { stream, raced } = command;
    this.keepOrder(command);
    // After a race, other streams may still be using it; during a capture, the graph in the making may name it.
    if (stream && (memory.graphLocal || (!raced && !isCapturing)))
      this.addon.freeAsync(this.streams.of(stream), native);
    else if (memory.bytes === 0) this.addon.release(native);
    else if (isCapturing) this.releases.hold(native, memory.bytes);
    else this.releases.release(native, memory.bytes);
    this.allocations.forget(memory);
  }

  protected write({ subject: to, output, stream }: Command<"write">): void {
    const contents = output as Rope;
    if (to.bytes === 0 || contents.state !== "known") return this.store(to, NO_BYTES, stream);
    const chunk = Buffer.allocUnsafe(Math.min(to.bytes, WRITE_CHUNK_BYTES));
    for (let done = 0; done < to.bytes; done += chunk.length) {
      const piece = chunk.subarray(0, to.bytes - done);
      contents.copyTo(piece, done);
      this.store(to, piece, stream, done);
    }
  }

  protected read(command: Command<"read">): ReadValue | void {
    const { subject: from, stream } = command;
    if (expectedBytes(command).state !== "known") return this.load(from, NO_BYTES, stream);
    return readValueOf(from.bytes, (target, offset) => this.load(from, target, stream, offset), createSha256);
  }

  /** A plan does not hold the code that a `call` stands for, and promises nothing of its output. */
  protected call(command: Command<"call">): void {
    this.keepOrder(command);
  }

  /** The stream, for work that is about to be queued on it. */
  protected workOn({ stream, capture }: Command): NativeStream {
    if (capture) this.graphs.captures.get(capture)!.hasWork = true;
    return this.streams.of(stream!);
  }

  /** Gives the stream to copy on, or undefined where the host touches the memory itself. */
  protected prepareHostAccess({ memory }: Region, bytes: number, stream: Stream | undefined): NativeStream | undefined {
    if (stream && isDeviceOnly(memory.kind)) {
      if (bytes === 0) this.keepOrder({ stream });
      return this.streams.of(stream);
    }
    if (memory.kind === "managed" && !this.gpu.info.features.concurrentManaged) {
      // On such a GPU the host crashes if it touches any managed memory while any kernel runs.
      if (this.graphs.isCapturing)
        this.require("concurrentManaged", "the host to touch managed memory during a capture");
      this.streams.waitForAll();
    }
    return undefined;
  }

  private fill(command: Command<"fill">): void {
    const { subject: to, op } = command;
    if (to.bytes === 0) return this.keepOrder(command);
    this.requireReachable(to);
    const { native, start } = this.allocations.of(to.memory);
    this.addon.fill(this.workOn(command), native, start + to.offset, to.bytes, op.value, op.width ?? 1);
  }

  private copy(command: Command<"copy">): void {
    const [from, to] = [command.reads[0], command.writes[0]];
    if (to.bytes === 0) return this.keepOrder(command);
    // On an idle stream, the driver reads a small upload's source at once, heedless of the order with the legacy stream.
    if (!isDeviceOnly(from.memory.kind)) this.keepOrder(command);
    this.addon.copy(this.workOn(command), ...this.locate(from), ...this.locate(to), to.bytes);
  }

  private kernel(command: Command<"kernel">): void {
    const { reads, writes, stream, capture } = command;
    const bufferOf = (region: Region): KernelBuffer => {
      this.requireReachable(region);
      return { address: this.allocations.of(region.memory).address + BigInt(region.offset), bytes: region.bytes };
    };
    const tables = capture && this.graphs.captures.get(capture)!.tables;
    const keep = (table: NativeMemory): void => (tables ? void tables.push(table) : this.releases.hold(table));
    if (!this.graphs.isCapturing) this.releases.keepWithinBounds();
    const { kernels } = this.streams.contextOf(stream!);
    kernels.digest(this.workOn(command), reads.map(bufferOf), writes.map(bufferOf), keep);
  }

  private sync({ hostWaits }: Command<"sync" | "copy">): void {
    if (typeof hostWaits !== "object") return this.releases.waitAndReleaseAll();
    if ("recorded" in hostWaits) return this.addon.syncEvent(this.streams.eventOf(hostWaits));
    if (isLegacy(hostWaits)) this.keepOrder({ stream: hostWaits });
    this.addon.syncStream(this.streams.of(hostWaits));
  }

  private endCapture({ subject: { capture, graph } }: Command<"end-capture">): void {
    if (graph) this.graphs.end(capture, graph);
    else this.graphs.discard(capture);
    for (const { memory } of capture.liveLocals) this.addon.release(this.allocations.forget(memory));
    if (!this.graphs.isCapturing) this.releases.keepWithinBounds();
  }

  /** In a plan every op orders the legacy stream with the blocking ones. To the driver, only real work does. */
  private keepOrder({ stream, capture }: Partial<Pick<Command, "stream" | "capture">>): void {
    if (stream?.blocking && !capture) this.streams.contextOf(stream).kernels.nothing(this.streams.of(stream));
  }

  private requireReachable({ memory }: Region): void {
    if (memory.kind === "host") this.require("pageableAccess", "the device to reach pageable memory");
  }

  private hinted(region: Region): [NativeMemory, offset: number, bytes: number] {
    if (region.memory.kind === "managed") this.require("concurrentManaged", "advice or a prefetch");
    else this.require("pageableAccess", "advice or a prefetch on host memory");
    return [...this.locate(region), region.bytes];
  }

  private require(feature: keyof Gpu["info"]["features"], need: string): void {
    const { name, features } = this.gpu.info;
    if (!features[feature]) throw new UnsupportedError(`This asks for ${need}, which ${name} does not support.`);
  }
}
