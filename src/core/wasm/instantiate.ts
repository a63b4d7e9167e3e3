import { LimitError } from "../support/index.js";

/** Compiles and starts an embedded module at once, so that the library needs no asynchronous set-up. */
export function instantiate<Exports>(base64: string, imports: WebAssembly.Imports = {}): Exports {
  const text = atob(base64);
  const binary = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) binary[index] = text.charCodeAt(index);
  try {
    return new WebAssembly.Instance(new WebAssembly.Module(binary), imports).exports as Exports;
  } catch (error) {
    if (!(error instanceof RangeError && /memory/i.test(error.message))) throw error;
    throw new LimitError(
      "memtwin's WebAssembly needs more memory than this process may have. Under a cap on addresses, such as " +
        "ulimit -v, start Node 20.15 or later with --disable-wasm-trap-handler.",
    );
  }
}

/** The error for a call that failed because a module's linear memory cannot grow. Such a call has changed nothing. */
export function wasmMemoryLimit(records: string): LimitError {
  return new LimitError(
    `memtwin has no memory left to keep track of ${records}: its limit is 2 GiB of WebAssembly memory ` +
      "(about 33 million), or less where the host allows less. Dispose of those that are no longer needed.",
  );
}
