// Writes the format that native/recorder/log/log.h describes.
import { closeSync, openSync, writeFileSync, writeSync } from "node:fs";

const MAGIC = "memtwin log 1\n";
const ERROR_OFFSET = 16;
const HEADER_BYTES = 32;
const DEFINITION = 1;

/** A negative number is written as the recorder would write it: cast to 64 unsigned bits. */
function leb128(number) {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(number));
  for (; rest >= 128n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return [...bytes, Number(rest)];
}

/** Each entry is in the file as soon as it is written, as with the recorder. */
export class LogWriter {
  #file;
  #shapes = new Map();

  constructor(path) {
    this.#file = openSync(path, "w");
    writeFileSync(this.#file, MAGIC.padEnd(HEADER_BYTES, "\0"));
  }

  /** `head` is "action" or "action:call". Values are numbers, bigints or booleans. */
  write(head, fields = {}, tail = [], text = "") {
    const layout = [head, ...Object.keys(fields)].join(" ");
    if (!this.#shapes.has(layout)) {
      this.#append(DEFINITION, [], layout);
      this.#shapes.set(layout, DEFINITION + 1 + this.#shapes.size);
    }
    this.#append(this.#shapes.get(layout), [...Object.values(fields), ...tail], text);
    return this;
  }

  /** Marks the log as ended early by this errno, such as `os.constants.errno.ENOSPC`. */
  cutShort(errno) {
    writeSync(this.#file, Int32Array.of(errno), 0, 4, ERROR_OFFSET);
    return this;
  }

  close() {
    writeFileSync(this.#file, Buffer.of(0));
    closeSync(this.#file);
  }

  #append(shape, numbers, text) {
    const bytes = Buffer.from(text);
    const head = [shape, numbers.length, ...numbers, bytes.length].flatMap(leb128);
    writeFileSync(this.#file, Buffer.concat([Buffer.from(head), bytes]));
  }
}
