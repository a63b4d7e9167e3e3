import type { BufferRange } from "../../core/plan/fields.js";
import { draftOf, type Op, streamOf } from "../../core/plan/op-table.js";
import { count, LimitError } from "../../core/support/index.js";
import type { Names } from "./names.js";
import { type Context, type Event, isOnDevice, type Named, type Request, type Span } from "./things.js";

const MOST_ROWS = 4096;

/** The event that a `record` in this context records: the name's current event if that is usable, or else a new one. */
function eventToRecord(known: Event | null | undefined, context: Context): Event {
  return known && (known.isDeclared || known.context === context) ? known : { context, isDeclared: false };
}

/** Looks up the names of an op, all of which must have a meaning. */
export function requestOf(names: Names, op: Op, line: number): Request {
  const buffers: Named[] = [];
  const spans: Span[] = [];
  const part = (name: string, offset = 0, bytes?: number): Span => {
    const buffer = names.buffer.get(name)!;
    const span = { block: buffer.block, offset: buffer.offset + offset, bytes: bytes ?? buffer.bytes - offset };
    buffers.push(buffer);
    spans.push(span);
    return span;
  };
  const ranges = (list: readonly BufferRange[] = []): Span[] =>
    list.map((range) => (typeof range === "string" ? part(range) : part(range.of, range.offset, range.bytes)));
  const rowsOf = ({ rows, bytes }: Op<"fill" | "copy">, name: string, offset?: number, pitch = bytes!): Span[] => {
    if (rows === undefined) return [part(name, offset, bytes)];
    if (rows > MOST_ROWS) throw new LimitError(`The naive model takes at most ${count(MOST_ROWS, "row")}.`);
    if (rows === 0 || bytes === 0) return [part(name, offset, 0)];
    const all = part(name, offset, (rows - 1) * pitch + bytes!);
    return Array.from({ length: rows }, (_, row) => ({ ...all, offset: all.offset + row * pitch, bytes: bytes! }));
  };
  const request = (usesStream: boolean, more: Partial<Request> = {}): Request => {
    const into = draftOf(op);
    const stream = usesStream && into === undefined ? names.stream.get(streamOf(op))! : undefined;
    const recording = into === undefined ? stream?.capture : names.draft.get(into)!;
    const context = (stream ?? recording)?.context ?? names.context.get(("context" in op && op.context) || "main")!;
    const after = "after" in op ? op.after?.map((name) => names.node.get(name)!) : undefined;
    return { op, line, stream, recording, context, after, buffers, spans, reads: [], writes: [], atomics: [], ...more };
  };

  switch (op.op) {
    case "alloc":
      return request(op.kind === "async");
    case "free": {
      const span = part(op.id);
      const kind = span.block.role === "allocation" ? span.block.memory.kind : undefined;
      const isWrite = kind === "async" || kind === "host" || kind === "registered";
      return request(kind === "async", { writes: isWrite ? [span] : [] });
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
      return request(true, { writes: rowsOf(op, op.to, op.offset, op.pitch) });
    case "copy":
      return request(true, {
        reads: rowsOf(op, op.from, op.fromOffset, op.fromPitch),
        writes: rowsOf(op, op.to, op.toOffset, op.toPitch),
      });
    case "kernel":
    case "callback":
      return request(true, { reads: ranges(op.reads), writes: ranges(op.writes) });
    case "call":
      return request(true, { reads: ranges(op.reads), writes: ranges(op.writes), atomics: ranges(op.atomics) });
    case "view":
    case "block":
    case "advise":
    case "prefetch":
      part(op.of, op.offset, op.bytes);
      return request(op.op === "prefetch");
    case "map":
      part(op.to, op.offset, part(op.pages).bytes);
      return request(false);
    case "grant":
    case "unmap":
      part(op.op === "grant" ? op.to : op.from, op.offset, op.bytes);
      return request(false);
    case "reserve":
      part(op.arena);
      return request(false);
    case "stamp":
      ranges(op.of);
      return request(false);
    case "record": {
      const placed = request(true);
      return { ...placed, event: eventToRecord(names.event.get(op.event), placed.context) };
    }
    case "wait":
      return request(true, { event: names.event.get(op.event)! });
    case "sync":
      return request(op.stream !== undefined, {
        event: op.event === undefined ? undefined : names.event.get(op.event)!,
      });
    case "destroy":
      return request(op.stream !== undefined);
    case "launch":
      return request(true, { graph: names.graph.get(op.graph)! });
    case "update":
      return request(false, { graph: names.graph.get(op.graph)!, donor: names.graph.get(op.from)! });
    case "capture":
    case "end-capture":
      return request(true);
    default:
      op.op satisfies
        | ("arena" | "addresses" | "pages" | "stream" | "context" | "gpu" | "peer-access" | "event")
        | ("capture-mode" | "draft" | "instantiate" | "check");
      return request(false);
  }
}
