import { callSite, type FinalState, type NoHistoryError, type Snapshot, type StackFrame, stackFrames } from "memtwin";
import type { HeapPiece } from "../../ui/heap-strip.js";
import { anyHasFrames, noStacksAdvice, type StackAdvice, stackAdvice } from "./stack-advice.js";

/** Where a block came from. Blocks with one stack share one. */
export interface Origin {
  readonly site: string | undefined;
  readonly frames: readonly StackFrame[];
  readonly advice: StackAdvice | undefined;
}

/** A block, or the free bytes between two. */
export interface StillPiece extends HeapPiece {
  readonly block?: { readonly requestedBytes: number; readonly pending: boolean; readonly origin: Origin };
}

export interface StillSegment {
  readonly address: number;
  readonly bytes: number;
  readonly freeBytes: number;
  /** CUDA's handle. */
  readonly stream: number;
  readonly pieces: readonly StillPiece[];
}

/** All that a snapshot with no history holds: the moment at which it was taken. */
export interface Still {
  readonly message: string;
  readonly finalState: FinalState;
  /** Those with the most free bytes first. */
  readonly segments: readonly StillSegment[];
  readonly devices: readonly number[];
  /** Set if there are blocks, and none has a stack. */
  readonly noStacks: StackAdvice | undefined;
}

type Segment = Snapshot["devices"][number]["segments"][number];

function piecesOf({ address, bytes, blocks }: Segment, origins: ReadonlyMap<number, Origin>): StillPiece[] {
  const pieces: StillPiece[] = [];
  let end = 0;
  for (const { requestedBytes, pending, ...block } of blocks) {
    const [offset, origin] = [block.address - address, origins.get(block.stack)!];
    pieces.push(
      { offset: end, bytes: offset - end },
      { offset, bytes: block.bytes, name: origin.site ?? "in use", block: { requestedBytes, pending, origin } },
    );
    end = offset + block.bytes;
  }
  return [...pieces, { offset: end, bytes: bytes - end }].filter((piece) => piece.bytes > 0);
}

export function stillOf(snapshot: Snapshot, { message, finalState }: NoHistoryError): Still {
  const trace = snapshot.devices.find(({ device }) => device === finalState.device)!;
  const stacks = new Set(trace.segments.flatMap(({ blocks }) => blocks.map(({ stack }) => stack)));
  const hasStacks = anyHasFrames(snapshot, stacks);
  const originOf = (stack: number): Origin => ({
    site: callSite(snapshot, stack),
    frames: stackFrames(snapshot, stack),
    advice: stackAdvice(snapshot, stack, "unknown", hasStacks),
  });
  const origins = new Map([...stacks].map((stack) => [stack, originOf(stack)]));
  const segments = trace.segments.map((segment) => ({
    address: segment.address,
    bytes: segment.bytes,
    freeBytes: segment.blocks.reduce((free, block) => free - block.bytes, segment.bytes),
    stream: snapshot.streams[segment.stream],
    pieces: piecesOf(segment, origins),
  }));
  segments.sort((one, other) => other.freeBytes - one.freeBytes || other.bytes - one.bytes);
  const noStacks = stacks.size === 0 ? undefined : noStacksAdvice(snapshot, hasStacks);
  return { message, finalState, segments, devices: snapshot.devices.map(({ device }) => device), noStacks };
}
