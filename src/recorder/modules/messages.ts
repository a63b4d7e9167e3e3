// What passes between the stand-in and `check`. native/no-gpu/driver/kernels/images.cc is the other end.
//
// A number has 8 bytes, the lowest first. A text is its length and its bytes; a list is its length and its items.
// Each message is one text. The request holds a list of images, which are texts. The reply holds the driver's code
// for the load, and then either the cause of the failure or the module, in the order of `writeModule`.
import { rangeOf, sizeAt } from "./bytes.js";
import type { Module } from "./module.js";

export const NUMBER_BYTES = 8;

class Writer {
  private readonly parts: Uint8Array[] = [];

  numbers(...values: number[]): void {
    this.parts.push(new Uint8Array(BigInt64Array.from(values, (value) => BigInt(value)).buffer));
  }

  text(text: string | Uint8Array): void {
    const bytes = typeof text === "string" ? Buffer.from(text) : text;
    this.numbers(bytes.length);
    this.parts.push(bytes);
  }

  list<Item>(items: readonly Item[], write: (item: Item) => void): void {
    this.numbers(items.length);
    for (const item of items) write(item);
  }

  message(): Buffer {
    const message = Buffer.concat([new Uint8Array(NUMBER_BYTES), ...this.parts]);
    message.writeBigUInt64LE(BigInt(message.length - NUMBER_BYTES));
    return message;
  }
}

function writeModule(out: Writer, { kernels, variables, architecture = 0 }: Module): void {
  const indices = new Map(variables.map(({ name }, index) => [name, index]));
  const constantBytes = variables.reduce((sum, { bytes, isConstant }) => (isConstant ? sum + bytes : sum), 0);
  out.list(variables, ({ name, bytes, isManaged, initial }) => {
    out.text(name);
    out.numbers(bytes, Number(isManaged));
    out.text(initial.subarray(0, bytes));
  });
  out.list(kernels, (kernel) => {
    out.text(kernel.name);
    out.numbers(
      Number(kernel.basis === "ptx"),
      kernel.sharedBytes,
      kernel.mostThreads ?? 0,
      constantBytes,
      architecture,
    );
    out.list(kernel.parameters, ({ offset, bytes }) => out.numbers(offset, bytes));
    out.list(kernel.pointers, ({ offset, use, shift }) =>
      out.numbers(offset, use, shift?.offset ?? 0, shift?.bytes ?? 0, shift?.scale ?? 0),
    );
    const defined = [...kernel.variables].filter(([name]) => indices.has(name));
    out.list(defined, ([name, use]) => out.numbers(indices.get(name)!, use));
  });
}

export function moduleReply(module: Module): Buffer {
  const out = new Writer();
  out.numbers(0);
  writeModule(out, module);
  return out.message();
}

export function failureReply(status: number, cause: string): Buffer {
  const out = new Writer();
  out.numbers(status);
  out.text(cause);
  return out.message();
}

/** `request` is without its own length. */
export function imagesIn(request: Buffer): Buffer[] {
  let at = 0;
  const take = (bytes: number): Buffer => rangeOf(request, (at += bytes) - bytes, bytes, "the request");
  const number = (): number => sizeAt(take(NUMBER_BYTES), 0);
  const images: Buffer[] = [];
  for (let left = number(); left > 0; left--) images.push(take(number()));
  return images;
}
