import type { Op } from "../../core/plan/op-table.js";
import { nameUsesOf } from "../../core/plan/name-uses.js";
import { InputError, quote } from "../../core/support/index.js";
import { type Block, type Graph, isOnDevice, type Named, type Recorded } from "./things.js";
import type { Request, Span, Stream } from "./things.js";

/** The namespaces. A name that maps to null would have been bound by an op that was skipped. */
export class Names {
  readonly buffer = new Map<string, Named | null>();
  readonly stream = new Map<string, Stream | null>([
    ["main", { name: "main", serial: 1, blocking: false, context: "main" }],
    ["legacy", { name: "legacy", serial: 2, blocking: false, context: "main" }],
  ]);
  readonly event = new Map<string, Recorded | null>();
  readonly graph = new Map<string, Graph | null>();
  readonly stamp = new Map<string, readonly Block[] | null>();
  readonly context = new Map<string, true | null>([["main", true]]);
  readonly scope = new Map<string, null>();

  /** Throws on bad input. Gives null if the op uses a name whose binding was skipped. */
  resolve(op: Op, line: number): Request | null {
    let skipped = false;
    for (const { space, name, binds } of nameUsesOf(op)) {
      const refuse = (why: string): never => {
        throw new InputError(`The ${space} ${quote(name)} ${why}.`, { line });
      };
      const meaning = this[space].get(name);
      const buffer = space === "buffer" ? this.buffer.get(name) : undefined;
      if (binds) {
        const isLive = buffer
          ? !buffer.isView && !buffer.block.freed
          : meaning && ["stream", "context"].includes(space);
        if (isLive) refuse("is still in use");
      } else if (meaning === undefined) {
        refuse("was never bound");
      } else if (meaning === null) {
        skipped = true;
      } else if (buffer && op.op !== "free" && op.op !== "stamp") {
        if ((buffer.block.role === "arena") !== (op.op === "reserve")) refuse("is of the wrong sort for this op");
      }
    }
    return skipped ? null : this.request(op, line);
  }

  /** Marks the names that a skipped op would have bound. */
  skip(op: Op): void {
    for (const { space, name, binds } of nameUsesOf(op)) if (binds) this[space].set(name, null);
  }

  private request(op: Op, line: number): Request {
    const buffers: Named[] = [];
    const spans: Span[] = [];
    const part = (name: string, offset = 0, bytes?: number): Span => {
      const buffer = this.buffer.get(name)!;
      const span = { block: buffer.block, offset: buffer.offset + offset, bytes: bytes ?? buffer.bytes - offset };
      buffers.push(buffer);
      spans.push(span);
      return span;
    };
    const whole = (name: string): Span => part(name);
    const stream = this.stream.get(("stream" in op ? op.stream : undefined) ?? "main")!;
    const request = (queued: boolean, more: Partial<Request> = {}): Request => {
      return { op, line, stream, queued, buffers, spans, reads: [], writes: [], ...more };
    };

    switch (op.op) {
      case "alloc":
        return request(op.kind === "async");
      case "free": {
        const span = whole(op.id);
        const { kind } = span.block.memory;
        return request(kind === "async", { writes: ["async", "host", "registered"].includes(kind) ? [span] : [] });
      }
      case "write": {
        const span = part(op.to, op.offset, op.hex === undefined ? op.bytes : op.hex.length / 2);
        return request(isOnDevice(span.block.memory.kind), { writes: [span] });
      }
      case "read": {
        const span = part(op.from, op.offset, op.bytes);
        return request(isOnDevice(span.block.memory.kind), { reads: [span] });
      }
      case "fill":
        return request(true, { writes: [part(op.to, op.offset, op.bytes)] });
      case "copy":
        return request(true, {
          reads: [part(op.from, op.fromOffset, op.bytes)],
          writes: [part(op.to, op.toOffset, op.bytes)],
        });
      case "kernel":
      case "call":
        return request(true, { reads: (op.reads ?? []).map(whole), writes: (op.writes ?? []).map(whole) });
      case "view":
      case "advise":
      case "prefetch":
        part(op.of, op.offset, op.bytes);
        return request(op.op === "prefetch");
      case "reserve":
        whole(op.arena);
        return request(false);
      case "stamp":
        op.of.forEach(whole);
        return request(false);
      case "check":
        return request(false, { stamp: this.stamp.get(op.stamp)! });
      case "wait":
      case "sync":
        return request(op.op === "wait", { event: op.event === undefined ? undefined : this.event.get(op.event)! });
      case "launch":
        return request(true, { graph: this.graph.get(op.graph)! });
      default:
        op.op satisfies "arena" | "stream" | "context" | "record" | "capture" | "end-capture" | "destroy";
        return request(op.op === "record");
    }
  }
}
