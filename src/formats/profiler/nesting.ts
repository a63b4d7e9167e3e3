import { entryOf } from "../../core/support/index.js";
import { NO_STACK, PROFILED_FILE, type StackFrame, type StackTable } from "../../pytorch/snapshot.js";
import { SequenceTable } from "../pickle/sequence-table.js";
import type { Records } from "./records.js";

const MOST_FRAMES = 256;
/** In `Nesting.call`. */
export const NO_CALL = -1;

/** What each memory event happened inside, by its row. */
export interface Nesting {
  readonly stack: Int32Array;
  /** The outermost operator, as a row of the calls. */
  readonly call: Int32Array;
  readonly stacks: StackTable;
  /** The stack that is given to blocks from before the trace. */
  readonly earlierStack: number;
  /** For each call, the outermost operator around it, which may be itself. */
  readonly outermost: Int32Array;
}

/** Goes through the calls and the memory events together, both given in order of time. */
export function nestingOf(
  { calls, memory, scopes }: Records,
  callOrder: Uint32Array,
  memoryOrder: Uint32Array,
): Nesting {
  const { start, end, thread, scope } = calls.columns;
  const frames: StackFrame[] = [{ file: PROFILED_FILE.annotation, line: 0, name: "before profiling began" }];
  const frameIds = new Map<string, number>();
  const frameOfScope = scopes.map(({ frame }) =>
    frame ? entryOf(frameIds, `${frame.file}\0${frame.line}\0${frame.name}`, () => frames.push(frame) - 1) : -1,
  );
  const stacks = new SequenceTable(new Int32Array(1024), "stack", 2 ** 24, 2 ** 28);
  const scratch = new Int32Array(MOST_FRAMES);
  const earlierStack = stacks.idOf(scratch, 0, 1);
  const [stack, call] = [0, 0].map(() => new Int32Array(memory.length));
  const outermost = new Int32Array(calls.length);
  const openCalls = new Map<number, number[]>();
  let opened = 0;

  function openUpTo(time: number): void {
    for (; opened < callOrder.length && start[callOrder[opened]] <= time; opened++) {
      const row = callOrder[opened];
      const open = entryOf(openCalls, thread[row], () => []);
      while (open.length > 0 && end[open[open.length - 1]] <= start[row]) open.pop();
      // Only operators nested directly in each other are grouped. Any other call, such as an annotation, may change the
      // stream.
      const around = open.length > 0 ? outermost[open[open.length - 1]] : NO_CALL;
      outermost[row] = scopes[scope[row]].kind !== "operator" ? NO_CALL : around === NO_CALL ? row : around;
      open.push(row);
    }
  }

  for (const row of memoryOrder) {
    const time = memory.columns.time[row];
    openUpTo(time);
    const open = openCalls.get(memory.columns.thread[row]) ?? [];
    while (open.length > 0 && end[open[open.length - 1]] < time) open.pop();
    let depth = 0;
    for (let at = open.length - 1; at >= Math.max(0, open.length - MOST_FRAMES); at--) {
      const frame = frameOfScope[scope[open[at]]];
      if (frame >= 0 && end[open[at]] >= time) scratch[depth++] = frame;
    }
    stack[row] = depth > 0 ? stacks.idOf(scratch, 0, depth) : NO_STACK;
    call[row] = open.length > 0 ? outermost[open[open.length - 1]] : NO_CALL;
  }
  openUpTo(Infinity);
  const starts = stacks.starts.slice(0, stacks.size + 1);
  const table = { frames, starts, frameIds: stacks.items.slice(0, starts[stacks.size]) };
  return { stack, call, stacks: table, earlierStack, outermost };
}
