import { InputError } from "../../core/support/index.js";
import { checkHeaderBytes, MAX_HEADER_BYTES } from "./checkpoint.js";
import { cutOff, type RandomAccessFile, readExactly } from "./files.js";

/** A header's length is not stored, so reading ahead starts small and grows with what has been read. */
const MIN_READ_BYTES = 4096;
const MAX_READ_BYTES = 2 ** 20;

/**
 * Reads a GGUF header through a window on the file. `need` loads bytes, which other methods then read synchronously.
 */
export class GgufCursor {
  position = 0;
  littleEndian = true;
  /** Counts and lengths take 4 bytes in version 1, and 8 since. */
  countBytes = 8;
  private window: DataView = new DataView(new ArrayBuffer(0));
  private windowStart = 0;

  constructor(private readonly file: RandomAccessFile) {}

  has(bytes: number): boolean {
    return this.position + bytes <= this.windowStart + this.window.byteLength;
  }

  /** Throws unless the header can go on for `bytes` more. */
  expect(bytes: number): void {
    checkHeaderBytes(this.position + bytes);
    if (this.position + bytes > this.file.size) throw cutOff(this.file.size, this.position + bytes);
  }

  async need(bytes: number): Promise<this> {
    if (this.has(bytes)) return this;
    this.expect(bytes);
    const ahead = Math.max(bytes, MIN_READ_BYTES, Math.min(this.position >> 3, MAX_READ_BYTES));
    const available = Math.min(this.file.size, MAX_HEADER_BYTES) - this.position;
    const loaded = await readExactly(this.file, this.position, Math.min(ahead, available));
    this.window = new DataView(loaded.buffer, loaded.byteOffset, loaded.length);
    this.windowStart = this.position;
    return this;
  }

  skip(bytes: number): void {
    this.expect(bytes);
    this.position += bytes;
  }

  /** A number past 2^53 comes out rounded, and fails every later check of its range. */
  unsigned(bytes: number): number {
    const at = this.advance(bytes);
    if (bytes === 1) return this.window.getUint8(at);
    if (bytes === 2) return this.window.getUint16(at, this.littleEndian);
    const first = this.window.getUint32(at, this.littleEndian);
    if (bytes === 4) return first;
    const second = this.window.getUint32(at + 4, this.littleEndian);
    return this.littleEndian ? second * 2 ** 32 + first : first * 2 ** 32 + second;
  }

  count(): number {
    return this.unsigned(this.countBytes);
  }

  async name(maxBytes: number): Promise<Uint8Array> {
    const bytes = (await this.need(this.countBytes)).count();
    if (bytes > maxBytes)
      throw new InputError(
        `The header is damaged: a name at byte ${this.position} is over the limit of ${maxBytes} bytes.`,
      );
    await this.need(bytes);
    return new Uint8Array(this.window.buffer, this.window.byteOffset + this.advance(bytes), bytes);
  }

  private advance(bytes: number): number {
    this.position += bytes;
    return this.position - bytes - this.windowStart;
  }
}
