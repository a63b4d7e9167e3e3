import { aboutToUseHeap, count, InputError, LimitError } from "../../core/support/index.js";
import { NO_STACK, type StackTable, type TraceEvents, UNKNOWN_POOL } from "../../pytorch/snapshot.js";
import * as Wasm from "../../core/wasm/generated/snapshot.js";
import { type Column, grown, SequenceTable } from "../pickle/sequence-table.js";
import { damaged, type Folder, ValueStack } from "../pickle/value-stack.js";
import { checkedAddress } from "./addresses.js";
import type { Mark } from "./annotations.js";

const { EVENT_TAG, FRAME_TAG, PAIR_TAG, STACK_TAG, TAG_BITS, TAG_MASK } = Wasm;

const MAX_EVENTS = 2 ** 27;
const [FEW_ROWS, MANY_ROWS] = [2 ** 16, 2 ** 22];
const FRAME_BYTES = 64;
const MARK_BYTES = 96;
export const MAX_STREAMS = 2 ** 16;
const MAX_POOLS = 2 ** 14;

/** The actions that PyTorch writes and that have no bearing on memory. */
const MARKERS = ["snapshot", "annotate"];
const MOST_UNKNOWN_ACTIONS = 8;

/** In the order of assembly/snapshot/words.ts. */
const WORDS = [...Object.keys(Wasm.Action), ...Object.keys(Wasm.Key), ""];

/** `time` is in microseconds, and NaN where the file has none. */
type TimedEvents = TraceEvents & { readonly time: Float64Array };

/** A list of events, as runs of rows: start, end, start, end… */
export class EventRows {
  readonly bounds: number[] = [];
  length = 0;
}

export function checkedBytes(bytes: number): number {
  if (Number.isInteger(bytes) && bytes >= 0 && bytes <= Wasm.MAX_BYTES) return bytes;
  throw damaged("a size is missing, or is no whole number from 0 to 2^50");
}

/** Keeps events in columns, and frames and stacks in tables that hold each once. */
export class SnapshotFolder implements Folder {
  readonly streams = new Map([[0, 0]]);
  readonly pools = new Map([["(0, 0)", 0]]);
  readonly marks: Mark[] = [];
  readonly unknownActions = new Set<string>();
  private rows = 0;
  private events: TimedEvents = {
    time: new Float64Array(Wasm.BATCH_ROWS),
    action: new Uint8Array(Wasm.BATCH_ROWS),
    address: new Float64Array(Wasm.BATCH_ROWS),
    bytes: new Float64Array(Wasm.BATCH_ROWS),
    stream: new Uint16Array(Wasm.BATCH_ROWS),
    stack: new Int32Array(Wasm.BATCH_ROWS),
    pool: new Int16Array(Wasm.BATCH_ROWS),
  };
  private readonly frames = new SequenceTable(new Int32Array(1024), "frame", 2 ** 22, 3 * 2 ** 22);
  private readonly stacks = new SequenceTable(new Int32Array(1024), "stack", 2 ** 24, 2 ** 28);
  private readonly pairs = new SequenceTable(new Int32Array(1024), "pair", 2 ** 22, 2 ** 23);
  private readonly poolOfPair: number[] = [];
  readonly values = new ValueStack(this, WORDS);

  identify(kind: number, key: number, bytes: number): number {
    const { buffer } = this.values.hotLoops.memory;
    if (kind === Wasm.STREAM_KEY) return this.streamIndex(new Float64Array(buffer, key, 1)[0]);
    if (kind === PAIR_TAG) {
      return (this.pairs.idOf(Int32Array.from(new Float64Array(buffer, key, 2)), 0, 2) << TAG_BITS) | kind;
    }
    const items = new Int32Array(buffer, key, bytes / 4);
    if (kind === Wasm.POOL_KEY) return this.poolIndex(items[0]);
    return ((kind === FRAME_TAG ? this.frames : this.stacks).idOf(items, 0, items.length) << TAG_BITS) | kind;
  }

  takeEvents(rows: number): void {
    const { buffer } = this.values.hotLoops.memory;
    const first = this.rows;
    if ((this.rows += rows) > this.events.action.length) this.grow();
    this.events.action.set(new Uint8Array(buffer, Wasm.ACTION_COLUMN, rows), first);
    this.events.address.set(new Float64Array(buffer, Wasm.ADDRESS_COLUMN, rows), first);
    this.events.bytes.set(new Float64Array(buffer, Wasm.BYTES_COLUMN, rows), first);
    this.events.time.set(new Float64Array(buffer, Wasm.TIME_COLUMN, rows), first);
    this.events.stream.set(new Uint16Array(buffer, Wasm.STREAM_COLUMN, rows), first);
    this.events.stack.set(new Int32Array(buffer, Wasm.STACK_COLUMN, rows), first);
    this.events.pool.set(new Int16Array(buffer, Wasm.POOL_COLUMN, rows), first);
  }

  takeOtherAction(handle: number): void {
    const action = this.values.textOf(handle);
    if (!MARKERS.includes(action) && this.unknownActions.size < MOST_UNKNOWN_ACTIONS) this.unknownActions.add(action);
  }

  takeMark(name: number, stage: number, device: number, time: number): void {
    const { values } = this;
    const side = values.textOf(stage);
    if ((side !== "START" && side !== "END") || !Number.isFinite(time)) return;
    aboutToUseHeap(MARK_BYTES);
    this.marks.push({ name: values.textOf(name), starts: side === "START", device, time });
  }

  refuseEvent(address: number, bytes: number): void {
    checkedAddress(address);
    checkedBytes(bytes);
  }

  foldList(list: number, from: number, to: number): number {
    const { handles } = this.values;
    const tag = handles[from] & TAG_MASK;
    if (tag !== FRAME_TAG && tag !== EVENT_TAG) return 0;
    for (let at = from; at < to; at++) if ((handles[at] & TAG_MASK) !== tag) return 0;
    if (tag === EVENT_TAG) return this.addRows(list, from, to);
    // Only a stack's first batch, a thousand frames, is kept. The rest says nothing more about the call site.
    return (list & TAG_MASK) === STACK_TAG ? list : 0;
  }

  streamIndex(handle: number): number {
    return handle === 0 ? 0 : indexIn(this.streams, handle, MAX_STREAMS, "stream");
  }

  poolIndex(handle: number): number {
    if ((handle & TAG_MASK) !== PAIR_TAG) return UNKNOWN_POOL;
    const pair = handle >> TAG_BITS;
    return (this.poolOfPair[pair] ??= indexIn(this.pools, `(${this.pairs.at(pair).join(", ")})`, MAX_POOLS, "pool"));
  }

  stackIndex(handle: number): number {
    return (handle & TAG_MASK) === STACK_TAG ? handle >> TAG_BITS : NO_STACK;
  }

  stackTable(): StackTable {
    aboutToUseHeap(FRAME_BYTES * this.frames.size);
    const frames = Array.from({ length: this.frames.size }, (_, id) => {
      const [file, name, line] = this.frames.at(id);
      return { file: this.values.textOf(file), line, name: this.values.textOf(name) };
    });
    const starts = this.stacks.starts.slice(0, this.stacks.size + 1);
    const frameIds = this.stacks.items.subarray(0, starts[this.stacks.size]).map((handle) => handle >> TAG_BITS);
    return { frames, starts, frameIds };
  }

  eventsOf({ bounds, length }: EventRows): TimedEvents {
    return mapColumns(this.events, (column) => {
      if (bounds.length <= 2) return column.subarray(bounds[0] ?? 0, bounds[1] ?? 0);
      const gathered = new (column.constructor as new (length: number) => typeof column)(length);
      for (let run = 0, at = 0; run < bounds.length; run += 2) {
        for (let row = bounds[run]; row < bounds[run + 1]; row++) gathered[at++] = column[row];
      }
      return gathered;
    });
  }

  private grow(): void {
    if (this.rows > MAX_EVENTS) throw tooManyEvents();
    // Grow in one large step: copying a column costs as much as filling it, while unwritten rows cost nothing.
    const rows = this.rows > FEW_ROWS ? MANY_ROWS : 0;
    this.events = mapColumns(this.events, (column) => grown(column, rows));
  }

  private addRows(list: number, from: number, to: number): number {
    const { values } = this;
    if (list === Wasm.EMPTY_LIST) list = values.objectHandle(new EventRows());
    const rows = (list & TAG_MASK) === Wasm.OBJECT_TAG ? values.objects[list >> TAG_BITS] : undefined;
    if (!(rows instanceof EventRows)) return 0;
    const { bounds } = rows;
    if ((rows.length += to - from) > MAX_EVENTS) throw tooManyEvents();
    for (let at = from; at < to; at++) {
      const row = values.handles[at] >> TAG_BITS;
      if (bounds.length > 0 && bounds[bounds.length - 1] === row) {
        bounds[bounds.length - 1]++;
      } else {
        values.keep(2);
        bounds.push(row, row + 1);
      }
    }
    return list;
  }
}

function mapColumns(events: TimedEvents, change: (column: Column) => Column): TimedEvents {
  const changed = Object.entries(events).map(([name, column]) => [name, change(column)]);
  return Object.fromEntries(changed);
}

function tooManyEvents(): InputError {
  return new LimitError(
    `The file is over the limit of ${count(MAX_EVENTS, "event")}. Record with a lower max_entries.`,
  );
}

export function indexIn<Key>(indices: Map<Key, number>, key: Key, limit: number, noun: string): number {
  let index = indices.get(key);
  if (index !== undefined) return index;
  if (indices.size === limit) throw new LimitError(`The file is over the limit of ${count(limit, noun)}.`);
  indices.set(key, (index = indices.size));
  return index;
}
