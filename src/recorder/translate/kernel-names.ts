// The names of a process's kernels, by their numbers in the log.
import { LogReader } from "../log/reader.js";
import { readableKernelNames } from "../places/kernel-names.js";

export interface KernelName {
  readonly mangled: string;
  readonly readable: string;
}

const UNNAMED = { mangled: "", readable: "(unnamed)" };

export class KernelNames {
  /** The recorder stopped measuring some module during the run, so its launches were _resting_. See work/habits.ts. */
  readonly hasRested: boolean = false;
  /** The process ran on the stand-ins. */
  readonly isWithoutGpu: boolean = false;
  /** On the stand-ins, some kernel was given an address past the start of an allocation. See work/cuts.ts. */
  readonly hasInnerPointers: boolean = false;
  private readonly readable = new Map<string, string>();
  private readonly names = new Map<number, KernelName>();

  constructor(path: string) {
    const log = new LogReader(path);
    const kernels = [];
    try {
      for (const entry of log) {
        if (entry.action === "kernel" && entry.text) kernels.push(entry);
        if (entry.action === "rested") this.hasRested = true;
        if (entry.action === "without-gpu") this.isWithoutGpu = true;
        if (entry.action === "inner-pointers") this.hasInnerPointers = true;
      }
    } finally {
      log.close();
    }
    const readable = readableKernelNames(kernels.map(({ text }) => text));
    kernels.forEach(({ fields, text }, index) => {
      this.names.set(fields.id, { mangled: text, readable: readable[index] });
      this.readable.set(text, readable[index]);
    });
  }

  readableOf(mangled: string): string {
    return this.readable.get(mangled) ?? mangled;
  }

  of(id: number): KernelName {
    return this.names.get(id) ?? UNNAMED;
  }

  some(pattern: RegExp): boolean {
    return [...this.names.values()].some(({ mangled }) => pattern.test(mangled));
  }
}
