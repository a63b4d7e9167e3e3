import type { Op } from "../plan/op-table.js";
import { requireRoomAfter } from "./workload.js";

/** A GPU's number, in the order in which the plan adds them. */
export type Place = number | "host";

interface Stream {
  readonly gpu: number;
}

/** What an op of a plan made. Times are lines. */
export interface PlanBuffer {
  readonly name: string;
  readonly sort: "memory" | "addresses";
  readonly bytes: number;
  readonly start: number;
  end?: number;
  place: Place;
  stream: Stream;
  align?: number;
  /** The leases or blocks that were cut from it. */
  parts?: PlanBuffer[];
  /** For pages, the addresses that they were mapped into. */
  mappedInto?: PlanBuffer[];
  /** For addresses, the pages at each offset. */
  mappings?: Map<number, PlanBuffer>;
  /** One for its name, and one for each of its mappings. Its lifetime ends when this reaches 0. */
  holders: number;
  isFreed?: boolean;
  isRefused?: boolean;
  isForeign?: boolean;
  isInGraph?: boolean;
  isFreedWhenIdle?: boolean;
  /** Its name was bound again with no free between. */
  isReplaced?: boolean;
}

/** What a name stands for. Only a view has an offset. */
interface Named {
  readonly buffer: PlanBuffer;
  readonly viewOffset?: number;
}

const HOST_KINDS = ["pinned", "registered", "host"];

/** Follows the ops that make and end memory. It judges nothing, so a plan with findings is still a workload. */
export class PlanBuffers {
  readonly all: PlanBuffer[] = [];
  /** The first use of a name that nothing had bound. */
  unbound: { name: string; line: number } | undefined;
  private readonly names = new Map<string, Named>();
  private readonly mainStream: Stream = { gpu: 0 };
  private readonly streams = new Map<string | undefined, Stream>();
  private readonly gpuOfContext = new Map<string | undefined, number>();
  private gpus = 1;
  private openCaptures = 0;
  private line = 0;

  apply(op: Op, line: number): void {
    this.line = line;
    switch (op.op) {
      case "alloc":
        return this.allocate(op);
      case "arena": {
        const place = this.placeOf(op.kind ?? "pinned", op.context);
        return this.add(op.id, op.bytes, { place, align: op.align ?? 4, isRefused: op.refused !== undefined });
      }
      case "reserve": {
        const arena = this.find(op.arena)?.buffer;
        const facts = { align: arena?.align, isRefused: op.refused !== undefined };
        return op.ids.forEach((id, at) => this.add(id, op.bytes[at], facts, arena));
      }
      case "block":
        return this.add(op.id, op.bytes, { isInGraph: op.private ?? this.openCaptures > 0 }, this.find(op.of)?.buffer);
      case "view": {
        const { buffer, viewOffset = 0 } = this.find(op.of) ?? {};
        if (buffer) this.names.set(op.id, { buffer, viewOffset: viewOffset + (op.offset ?? 0) });
        return;
      }
      case "free": {
        const { buffer, viewOffset } = this.find(op.id) ?? {};
        if (!buffer || viewOffset !== undefined) return;
        buffer.isFreedWhenIdle ||= op.whenIdle;
        return this.free(buffer);
      }
      case "addresses":
        return this.add(op.id, op.bytes, { sort: "addresses", mappings: new Map() });
      case "pages":
        return this.add(op.id, op.bytes, { place: this.gpuOf(op.context), mappedInto: [] });
      case "map":
        return this.map(op);
      case "unmap":
        return this.unmap(op);
      case "gpu":
        this.gpuOfContext.set(op.id, this.gpus++);
        if (op.legacy !== undefined) this.streams.set(op.legacy, { gpu: this.gpuOf(op.id) });
        return;
      case "context":
        return void this.gpuOfContext.set(op.id, this.gpuOf(op.gpu));
      case "stream":
        return void this.streams.set(op.id, { gpu: this.gpuOf(op.context) });
      case "capture":
        return void this.openCaptures++;
      case "end-capture":
        return void this.openCaptures--;
    }
  }

  private gpuOf(context: string | undefined): number {
    return this.gpuOfContext.get(context) ?? 0;
  }

  private placeOf(kind: string, context: string | undefined): Place {
    return HOST_KINDS.includes(kind) ? "host" : this.gpuOf(context);
  }

  private streamNamed(name = "main"): Stream {
    if (!this.streams.has(name)) this.streams.set(name, name === "main" ? this.mainStream : { gpu: 0 });
    return this.streams.get(name)!;
  }

  private find(name: string): Named | undefined {
    if (!this.names.has(name)) this.unbound ??= { name, line: this.line };
    return this.names.get(name);
  }

  private allocate({ id, bytes, kind = "device", stream: streamName, context, ...op }: Op<"alloc">): void {
    const isAsync = kind === "async";
    const stream = this.streamNamed(isAsync ? streamName : undefined);
    this.add(id, bytes, {
      place: isAsync && op.into === undefined ? stream.gpu : this.placeOf(kind, context),
      stream,
      isRefused: op.refused !== undefined,
      isForeign: op.foreign,
      isInGraph: op.into !== undefined || (isAsync && this.openCaptures > 0),
    });
  }

  private add(name: string, bytes: number, facts: Partial<PlanBuffer>, parent?: PlanBuffer): void {
    requireRoomAfter(this.all.length);
    const before = this.names.get(name);
    if (before && before.viewOffset === undefined && !before.buffer.isFreed && !before.buffer.isRefused) {
      before.buffer.isReplaced = true;
      this.free(before.buffer);
    }
    const { place = 0, stream = this.mainStream } = parent ?? {};
    const buffer: PlanBuffer = { name, sort: "memory", bytes, start: this.line, place, stream, holders: 1, ...facts };
    if (parent?.isRefused) buffer.isRefused = true;
    if (parent && !buffer.isRefused) (parent.parts ??= []).push(buffer);
    this.all.push(buffer);
    this.names.set(name, { buffer });
  }

  private free(outermost: PlanBuffer): void {
    const waiting = [outermost];
    for (const buffer of waiting) {
      if (buffer.isFreed) continue;
      buffer.isFreed = true;
      this.release(buffer);
      for (const part of buffer.parts ?? []) waiting.push(part);
    }
  }

  private release(buffer: PlanBuffer): void {
    if (--buffer.holders === 0) buffer.end = Math.max(this.line, buffer.start + 1);
  }

  private map(op: Op<"map">): void {
    const pages = this.find(op.pages)?.buffer;
    const { buffer: addresses, viewOffset = 0 } = this.find(op.to) ?? {};
    const offset = viewOffset + (op.offset ?? 0);
    if (!pages?.mappedInto || pages.isFreed || !addresses?.mappings || addresses.mappings.has(offset)) return;
    addresses.mappings.set(offset, pages);
    addresses.place = pages.place;
    pages.mappedInto.push(addresses);
    pages.holders++;
  }

  private unmap(op: Op<"unmap">): void {
    const { buffer: addresses, viewOffset = 0 } = this.find(op.from) ?? {};
    let offset = viewOffset + (op.offset ?? 0);
    const end = offset + (op.bytes ?? Infinity);
    for (let pages; offset < end && (pages = addresses?.mappings?.get(offset)); offset += pages.bytes) {
      addresses!.mappings!.delete(offset);
      this.release(pages);
    }
  }
}
