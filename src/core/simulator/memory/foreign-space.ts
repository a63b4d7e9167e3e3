// Foreign memory, by address. A program may wrap the same bytes many times, and all wrappers share their history.
import { InputError } from "../../support/index.js";
import type { DigestMemory } from "../contents/digest.js";
import type { Rope } from "../contents/rope.js";
import { unknownBytes } from "../contents/sources.js";
import { Timeline } from "../ordering/timeline.js";
import type { Step } from "../step.js";
import type { Block, Memory } from "./blocks.js";
import { type Contents, Physical } from "./physical.js";

/** An offset must be a safe integer, so higher address bits select a window. Real addresses are all in window 0. */
const WINDOW_BITS = 52n;

class Window extends Physical {
  bytes = unknownBytes(Number.MAX_SAFE_INTEGER);
  lastWriteLine = 0;
}

function withoutValues(part: Rope): Rope {
  for (const { offset, bytes, state } of [...part.spans()]) {
    if (state === "known") part = part.replace(offset, unknownBytes(bytes));
  }
  return part;
}

class WindowContents implements Contents {
  digests: DigestMemory | undefined = undefined;

  constructor(
    private readonly window: Window,
    private readonly origin: number,
    private readonly keepsValues: boolean,
  ) {}

  get lastWriteLine(): number {
    this.window.settle();
    return this.window.lastWriteLine;
  }

  load(offset: number, bytes: number): Rope {
    this.window.settle();
    return this.window.bytes.slice(this.origin + offset, bytes);
  }

  store(offset: number, part: Rope, { line }: Step): void {
    const { window } = this;
    window.settle();
    window.bytes = window.bytes.replace(this.origin + offset, this.keepsValues ? part : withoutValues(part));
    window.lastWriteLine = line;
  }

  drop(): void {
    this.digests = undefined;
  }
}

export class ForeignSpace {
  private readonly windows = new Map<bigint, Window>();

  placeOf(hex: string, bytes: number): Pick<Memory, "physical" | "origin"> {
    const address = BigInt(`0x0${hex}`);
    const origin = Number(BigInt.asUintN(Number(WINDOW_BITS), address));
    if (!Number.isSafeInteger(origin + bytes)) throw new InputError(`No memory has ${bytes} bytes at 0x${hex}.`);
    const physical = this.windows.get(address >> WINDOW_BITS) ?? new Window();
    this.windows.set(address >> WINDOW_BITS, physical);
    return { physical, origin };
  }

  holds({ physical }: Memory): boolean {
    return physical instanceof Window;
  }

  join(block: Block, keepsValues: boolean): void {
    block.contents = new WindowContents(block.memory.physical as Window, block.offset, keepsValues);
  }

  /** Frees the memory itself, which waits for its work. Later memory at these addresses starts with no history. */
  release({ physical, origin, bytes }: Memory, step: Step): void {
    if (bytes === 0) return;
    new WindowContents(physical as Window, origin, true).store(0, unknownBytes(bytes), step);
    // This fake write is ordered after every earlier access, so it replaces them. At tick 0 it races with no later one.
    const longAgo = Object.assign(new Timeline(0, [0]), { follows: () => true });
    for (const history of [physical.history, physical.history.guesses])
      history?.write(origin, origin + bytes, longAgo, step);
  }
}
