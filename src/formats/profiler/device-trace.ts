import { aboutToUseHeap } from "../../core/support/index.js";
import { DEFAULT_POOL, NO_STACK, type SnapshotBlock, type SnapshotSegment } from "../../pytorch/snapshot.js";
import { TRACE_ACTION, type TraceEvents, UNKNOWN_POOL } from "../../pytorch/snapshot.js";
import { RangeSet } from "../../pytorch/spans.js";
import { Move, type Moves } from "./moves.js";
import type { Nesting } from "./nesting.js";
import { byAddress, endOf, FROM_BEFORE, type Holding } from "./segments/holding.js";
import type { Reserve } from "./segments/reserve.js";

const BLOCK_BYTES = 96;

/** Merges adjacent pages of an expandable segment where `alike` is true, since PyTorch reports them as one range. */
function joined(holdings: readonly Holding[], alike: (one: Holding, other: Holding) => boolean): Holding[] {
  const runs: Holding[] = [];
  for (const each of holdings) {
    const last = runs.at(-1);
    if (last?.expandable && each.expandable && endOf(last) === each.address && alike(last, each))
      last.bytes += each.bytes;
    else runs.push({ ...each });
  }
  return runs;
}

function inOrderOf(holdings: readonly Holding[], time: "start" | "end"): Holding[] {
  const timed = holdings.filter((each) => each[time] !== FROM_BEFORE && each[time] < Infinity);
  // Small segments come after large ones. Released in the other order, replay would take them for a private pool's.
  timed.sort((one, other) => one[time] - other[time] || +one.small - +other.small || byAddress(one, other));
  return joined(timed, (one, other) => one[time] === other[time]);
}

export type StreamIndex = (stream: number) => number;

/** The events that a snapshot of the same run would have, and the row of the memory event that each comes from. */
export function eventsOf(
  moves: Moves,
  { holdings }: Reserve,
  nesting: Nesting,
  indexOf: StreamIndex,
): TraceEvents & { rows: Uint32Array } {
  const [taken, released] = [inOrderOf(holdings, "start").reverse(), inOrderOf(holdings, "end").reverse()];
  const perMove = (kind: number): number =>
    kind === Move.strayFree ? 0 : kind === Move.alloc || kind === Move.oom ? 1 : 2;
  const length = moves.kind.reduce((total, kind) => total + perMove(kind), taken.length + released.length);
  const [address, bytes] = [0, 0].map(() => new Float64Array(length));
  const [action, stream, stack] = [new Uint8Array(length), new Uint16Array(length), new Int32Array(length)];
  const rows = new Uint32Array(length);
  const held = new RangeSet<Holding>();
  const hold = (each: Holding): void => {
    held.cut(each.address, each.bytes);
    held.add({ ...each });
  };
  joined(
    holdings.filter(({ start }) => start === FROM_BEFORE),
    () => true,
  ).forEach(hold);
  let [event, move, latestStream] = [0, 0, 0];

  function add(code: number, at: number, size: number, onStream: number, fromStack: number): void {
    action[event] = code;
    address[event] = at;
    bytes[event] = size;
    stream[event] = indexOf(onStream);
    stack[event] = fromStack;
    rows[event++] = moves.rows[move];
  }

  for (; move < moves.length; move++) {
    const [kind, at, size, own] = [
      moves.kind[move],
      moves.address[move],
      moves.bytes[move],
      nesting.stack[moves.rows[move]],
    ];
    while (released.at(-1)?.end === move) {
      const each = released.pop()!;
      held.cut(each.address, each.bytes);
      add(
        each.expandable ? TRACE_ACTION.segment_unmap : TRACE_ACTION.segment_free,
        each.address,
        each.bytes,
        each.stream,
        NO_STACK,
      );
    }
    while (taken.at(-1)?.start === move) {
      const each = taken.pop()!;
      hold(each);
      add(
        each.expandable ? TRACE_ACTION.segment_map : TRACE_ACTION.segment_alloc,
        each.address,
        each.bytes,
        each.stream,
        own,
      );
    }
    if (kind === Move.oom) add(TRACE_ACTION.oom, Infinity, size, latestStream, own);
    else if (kind === Move.alloc) add(TRACE_ACTION.alloc, at, size, (latestStream = held.find(at)?.stream ?? 0), own);
    else if (kind !== Move.strayFree) {
      const onStream = held.find(at)?.stream ?? 0;
      add(TRACE_ACTION.free_requested, at, size, onStream, own);
      add(TRACE_ACTION.free_completed, at, size, onStream, own);
    }
  }
  return { action, address, bytes, stream, stack, pool: new Int16Array(length).fill(UNKNOWN_POOL), rows };
}

/** The state after the last event. */
export function finalSegments(
  moves: Moves,
  { holdings, hidden }: Reserve,
  nesting: Nesting,
  indexOf: StreamIndex,
): SnapshotSegment[] {
  const kept = joined(holdings.filter(({ end }) => end === Infinity).sort(byAddress), () => true);
  const segments = kept.map(({ address, bytes, stream, small, expandable }) => {
    return {
      address,
      bytes,
      stream: indexOf(stream),
      pool: DEFAULT_POOL,
      small,
      expandable,
      blocks: [] as SnapshotBlock[],
    };
  });
  const segmentSet = new RangeSet(segments);
  function place(address: number, bytes: number, stack: number): void {
    aboutToUseHeap(BLOCK_BYTES);
    segmentSet.find(address)?.blocks.push({ address, bytes, requestedBytes: bytes, pending: false, stack });
  }
  for (const { address, bytes } of hidden) place(address, bytes, nesting.earlierStack);
  moves.until.forEach((until, move) => {
    if (until === moves.length && moves.kind[move] === Move.alloc) {
      place(moves.address[move], moves.bytes[move], nesting.stack[moves.rows[move]]);
    }
  });
  for (const { blocks } of segments) blocks.sort(byAddress);
  return segments;
}
