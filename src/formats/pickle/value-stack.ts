import { aboutToUseHeap, count, formatSize, InputError, LimitError } from "../../core/support/index.js";
import * as Wasm from "../../core/wasm/generated/snapshot.js";
import { instantiate } from "../../core/wasm/instantiate.js";
import { SequenceTable } from "./sequence-table.js";

const { EMPTY_DICT, EMPTY_LIST, MAX_STACK_VALUES, NUMBER, OBJECT_TAG, STRING_TAG, TAG_BITS, TAG_MASK } = Wasm;

const MAX_STRING_BYTES = 2 ** 24;
const FIRST_MEMO_ENTRIES = 2 ** 20;
const MAX_KEPT_VALUES = 2 ** 25;
/** An empty Map weighs about as much as this many list items. */
const CONTAINER_WEIGHT = 8;
const KEPT_VALUE_BYTES = 32;
const TEXT_BYTES = 96;
const PAGE_BYTES = 2 ** 16;

/** The functions of assembly/modules/snapshot.ts. */
interface HotLoops {
  readonly memory: WebAssembly.Memory;
  commonOpcodes(at: number, end: number, memoRoom: number): number;
  foldDict(from: number, to: number): number;
  foldList(from: number, to: number): number;
  finishEvents(): void;
  eventsHave(key: number): boolean;
}

/**
 * A file has millions of small dicts and lists: events, frames and stacks. To _fold_ one is to store it as a row of a
 * table instead of building an object. The hot loops do the folding, and a `Folder` keeps the tables.
 */
export interface Folder {
  /** Gives the handle or index of the key that lies at the address `key` in the hot loops' memory. */
  identify(kind: number, key: number, bytes: number): number;
  takeEvents(rows: number): void;
  takeOtherAction(action: number): void;
  takeMark(name: number, stage: number, device: number, time: number): void;
  refuseEvent(address: number, bytes: number): void;
  /** A handle for `list` with these items added, or 0 to keep it as an array. */
  foldList(list: number, from: number, to: number): number;
}

/** Stands for a folded value inside a container that was built as a JavaScript object. */
export class Folded {
  constructor(readonly handle: number) {}
}

export function damaged(cause: string): InputError {
  return new InputError(`The file is damaged: ${cause}. Copy it again, or dump the snapshot again.`);
}

export function checkStringBytes(bytes: number): void {
  if (bytes > MAX_STRING_BYTES) throw new LimitError(`A string is over the limit of ${formatSize(MAX_STRING_BYTES)}.`);
}

export function tooDeep(): LimitError {
  return new LimitError(`The file nests over the limit of ${Wasm.MAX_DEPTH} levels.`);
}

/**
 * The values that a parser has read and not yet put into a container. Dicts come out as Maps, tuples as arrays. The
 * stack lies in the memory of assembly/snapshot, which works on it too. handles.ts there shows a handle's layout.
 */
export class ValueStack {
  readonly hotLoops: HotLoops;
  handles!: Int32Array;
  numbers!: Float64Array;
  size = 0;
  readonly objects: unknown[] = [];
  private readonly strings = new SequenceTable<Uint8Array>(new Uint8Array(2 ** 16), "string", 2 ** 23, 2 ** 29);
  private readonly texts = new Map<number, string>();
  private readonly decoder = new TextDecoder();
  private keptValues = 0;

  /** Word i gets string index i, so that a folder can tell them apart without decoding. */
  constructor(
    private readonly folder: Folder,
    words: readonly string[],
  ) {
    const identify = (kind: number, key: number, bytes: number): number =>
      kind === STRING_TAG
        ? this.stringHandle(new Uint8Array(this.hotLoops.memory.buffer, key, bytes), 0, bytes)
        : folder.identify(kind, key, bytes);
    const fold = {
      takeEvents: folder.takeEvents.bind(folder),
      takeOtherAction: folder.takeOtherAction.bind(folder),
      takeMark: folder.takeMark.bind(folder),
      refuseEvent: folder.refuseEvent.bind(folder),
    };
    this.hotLoops = instantiate<HotLoops>(Wasm.wasmBase64, { known: { identify }, fold });
    this.makeMemoRoom(FIRST_MEMO_ENTRIES);
    const encoder = new TextEncoder();
    for (const word of words) this.stringHandle(encoder.encode(word), 0, word.length);
  }

  /** Growing the memory detaches every typed array over it, so callers must make theirs again. */
  makeMemoRoom(entries: number): void {
    const { memory } = this.hotLoops;
    memory.grow(Math.ceil((Wasm.MEMO + 4 * entries - memory.buffer.byteLength) / PAGE_BYTES));
    this.handles = new Int32Array(memory.buffer, Wasm.HANDLES, MAX_STACK_VALUES);
    this.numbers = new Float64Array(memory.buffer, Wasm.NUMBERS, MAX_STACK_VALUES);
  }

  requireRoom(): void {
    if (this.size === MAX_STACK_VALUES) {
      throw new LimitError(`The file is over the limit of ${count(MAX_STACK_VALUES, "value")} outside any container.`);
    }
  }

  push(handle: number, number = 0): void {
    this.requireRoom();
    this.numbers[this.size] = number;
    this.handles[this.size++] = handle;
  }

  stringHandle(bytes: Uint8Array, from: number, to: number): number {
    return (this.strings.idOf(bytes, from, to) << TAG_BITS) | STRING_TAG;
  }

  objectHandle(object: unknown): number {
    this.keep(CONTAINER_WEIGHT);
    return ((this.objects.push(object) - 1) << TAG_BITS) | OBJECT_TAG;
  }

  textOf(handle: number): string {
    let text = this.texts.get(handle);
    if (text !== undefined) return text;
    const bytes = this.strings.at(handle >> TAG_BITS);
    aboutToUseHeap(TEXT_BYTES + 2 * bytes.length);
    this.texts.set(handle, (text = this.decoder.decode(bytes)));
    return text;
  }

  valueAt(index: number): unknown {
    const handle = this.handles[index];
    if (handle === NUMBER) return this.numbers[index];
    if ((handle & TAG_MASK) === STRING_TAG) return this.textOf(handle);
    if ((handle & TAG_MASK) === OBJECT_TAG) return this.objects[handle >> TAG_BITS];
    if ((handle & TAG_MASK) !== Wasm.CONSTANT_TAG) return new Folded(handle);
    if (handle !== EMPTY_LIST && handle !== EMPTY_DICT) return handle === Wasm.NONE ? null : handle === Wasm.TRUE;
    this.keep(CONTAINER_WEIGHT);
    return handle === EMPTY_LIST ? [] : new Map();
  }

  /** Moves the keys and values from `from` up into the dict that lies below them. */
  setItems(from: number): void {
    const to = this.size;
    if (from < 1 || from > to || (to - from) % 2 !== 0) throw damaged("a dict has a key without a value");
    this.size = from;
    if (this.handles[from - 1] === EMPTY_DICT) {
      const folded = this.hotLoops.foldDict(from, to);
      this.handles[from - 1] = folded || this.objectHandle(new Map());
      if (folded) return;
    }
    const dict = this.valueAt(from - 1);
    if (!(dict instanceof Map)) throw damaged("it sets a key of something that is no dict");
    this.keep(to - from);
    for (let at = from; at < to; at += 2) dict.set(this.valueAt(at), this.valueAt(at + 1));
  }

  /** Moves the values from `from` up into the list that lies below them. */
  appendItems(from: number): void {
    const to = this.size;
    if (from < 1 || from > to) throw damaged("it adds to a list that is not there");
    if (from === to) return;
    this.size = from;
    const handle = this.handles[from - 1];
    const folded =
      (handle === EMPTY_LIST && this.hotLoops.foldList(from, to)) || this.folder.foldList(handle, from, to);
    if (folded || handle === EMPTY_LIST) this.handles[from - 1] = folded || this.objectHandle([]);
    if (folded) return;
    const list = this.valueAt(from - 1);
    if (!Array.isArray(list)) throw damaged("a list holds things of different kinds, or is no list");
    this.keep(to - from);
    for (let at = from; at < to; at++) list.push(this.valueAt(at));
  }

  /** Counts values that are built as JavaScript objects. */
  keep(values: number): void {
    aboutToUseHeap(KEPT_VALUE_BYTES * values);
    if ((this.keptValues += values) <= MAX_KEPT_VALUES) return;
    throw new LimitError(`The file is over the limit of ${count(MAX_KEPT_VALUES, "value")} outside its events.`);
  }
}
