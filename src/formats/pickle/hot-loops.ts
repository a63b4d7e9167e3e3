import { wasmBase64 } from "../../core/wasm/generated/snapshot.js";
import { instantiate } from "../../core/wasm/instantiate.js";

const PAGE_BYTES = 2 ** 16;

/** The functions of assembly/modules/snapshot.ts. */
export interface HotLoops {
  readonly memory: WebAssembly.Memory;
  commonOpcodes(at: number, end: number, memoRoom: number): number;
  foldDict(from: number, to: number): number;
  foldList(from: number, to: number): number;
  finishEvents(): void;
}

export interface HotLoopCalls {
  identify(kind: number, key: number, bytes: number): number;
  takeEvents(rows: number): void;
  refuseEvent(address: number, bytes: number): void;
}

export function startHotLoops({ identify, takeEvents, refuseEvent }: HotLoopCalls): HotLoops {
  return instantiate<HotLoops>(wasmBase64, { known: { identify }, fold: { takeEvents, refuseEvent } });
}

/** This empties every view of the memory. */
export function growMemory({ memory }: HotLoops, leastBytes: number): void {
  memory.grow(Math.ceil((leastBytes - memory.buffer.byteLength) / PAGE_BYTES));
}
