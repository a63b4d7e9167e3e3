// Reads the files that native/recorder/log/log.h describes, a piece at a time.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { compileFunction } from "node:vm";
import { InputError, messageOf } from "../../core/support/index.js";

const MAGIC = "memtwin log 1\n";
const ERROR_OFFSET = 16;
const HEADER_BYTES = 32;
const CHUNK_BYTES = 2 ** 20;
const MOST_BYTES_OF_NUMBER = 10;
const DEFINITION = 1;
const NO_NUMBERS: readonly number[] = [];

export interface Entry {
  readonly action: string;
  /** The driver's function, if the entry is a call of one. */
  readonly call: string | undefined;
  /** A field that the entry's shape lacks is undefined. */
  readonly fields: Readonly<Record<string, number>>;
  readonly tail: readonly number[];
  readonly text: string;
}

interface Shape {
  readonly action: string;
  readonly call: string | undefined;
  readonly fieldCount: number;
  readonly fieldsOf: (numbers: readonly number[]) => Entry["fields"];
}

function shapeOf(layout: string): Shape {
  const [head, ...fieldNames] = layout.split(" ");
  const [action, call] = head.split(":");
  // An object literal is made several times as fast as an object that gets its fields one by one.
  const fields = fieldNames.map((name, index) => `${JSON.stringify(name)}: numbers[${index}]`);
  const fieldsOf = compileFunction(`return { ${fields.join()} };`, ["numbers"]) as Shape["fieldsOf"];
  return { action, call, fieldCount: fields.length, fieldsOf };
}

function open(path: string): number {
  try {
    return openSync(path, "r");
  } catch (error) {
    throw new InputError(`Cannot read the recorder's log: ${messageOf(error)}.`);
  }
}

export class LogReader implements Iterable<Entry> {
  readonly totalBytes: number;
  /** Why the recorder could not write the log to its end, such as "no space left on device". */
  readonly cutShortBy: string | undefined;
  private readonly file: number;
  private readonly shapes: Shape[] = [];
  private readonly numbers: number[] = [];
  private chunk = Buffer.alloc(0);
  private at = 0;
  private chunkEnd = 0;

  constructor(private readonly path: string) {
    this.file = open(path);
    this.totalBytes = fstatSync(this.file).size;
    if (!this.load(HEADER_BYTES) || this.chunk.toString("latin1", 0, MAGIC.length) !== MAGIC) {
      this.close();
      throw new InputError(`${path} is not a log of this release's recorder. Is its disk full?`);
    }
    const error = this.chunk.readInt32LE(ERROR_OFFSET);
    this.cutShortBy = error === 0 ? undefined : (getSystemErrorMap().get(-error)?.[1] ?? `error ${error}`);
    this.at = HEADER_BYTES;
  }

  get bytesRead(): number {
    return this.chunkEnd - (this.chunk.length - this.at);
  }

  /** Undefined at the end. */
  next(): Entry | undefined {
    for (;;) {
      if (!this.load(1) || this.chunk[this.at] === 0) return undefined;
      const id = this.number();
      const count = this.number();
      if (id === DEFINITION) {
        this.shapes.push(shapeOf(this.text()));
        continue;
      }
      const { action, call, fieldCount, fieldsOf } = this.shapes[id - DEFINITION - 1] ?? this.damaged();
      const { numbers } = this;
      for (let index = 0; index < count || index < fieldCount; index++) numbers[index] = this.number();
      const tail = count > fieldCount ? numbers.slice(fieldCount, count) : NO_NUMBERS;
      return { action, call, fields: fieldsOf(numbers), tail, text: this.text() };
    }
  }

  *[Symbol.iterator](): Iterator<Entry> {
    for (let entry = this.next(); entry; entry = this.next()) yield entry;
  }

  close(): void {
    closeSync(this.file);
  }

  /** Addresses and sizes are exact. A number past 2^53 is rounded. */
  private number(): number {
    this.load(MOST_BYTES_OF_NUMBER);
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.chunk[this.at++] ?? this.damaged();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  private text(): string {
    const bytes = this.number();
    if (bytes === 0) return "";
    if (!this.load(bytes)) this.damaged();
    return this.chunk.toString("utf8", this.at, (this.at += bytes));
  }

  /** Loads the next `bytes` bytes into the chunk, or as many as the file has. Gives whether it has them all. */
  private load(bytes: number): boolean {
    if (this.at + bytes <= this.chunk.length) return true;
    if (this.chunkEnd === this.totalBytes) return false;
    const start = this.bytesRead;
    this.chunk = Buffer.alloc(Math.min(Math.max(bytes, CHUNK_BYTES), this.totalBytes - start));
    readSync(this.file, this.chunk, 0, this.chunk.length, start);
    [this.at, this.chunkEnd] = [0, start + this.chunk.length];
    return bytes <= this.chunk.length;
  }

  private damaged(): never {
    throw new InputError(`The recorder's log ${this.path} is damaged at byte ${this.bytesRead}.`);
  }
}
