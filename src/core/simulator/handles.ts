// GPUs, contexts and streams. Within one simulator, two handles of a type never have the same id.
import type { UnreturnedBytes } from "./memory/unreturned.js";
import type { StreamTimeline } from "./ordering/stream-order.js";

export interface SimulatedGpu {
  readonly ordinal: number;
  readonly capacity: number;
  readonly pageableAccess: boolean;
  readonly usage: Usage;
  /** The part of `usage` that is managed memory which the driver can move out to the host. */
  evictableBytes: number;
  readonly unreturned: UnreturnedBytes;
}

export interface Usage {
  bytes: number;
  peakBytes: number;
}

/** Context 0 is "main". */
export interface Context {
  readonly id: number;
  readonly name: string;
  readonly gpu: SimulatedGpu;
  /** The first context of its GPU, which owns the legacy stream. */
  readonly isPrimary: boolean;
  /** The contexts whose memory of each kind it may touch. */
  readonly peers: Record<"device" | "async", Set<Context>>;
}

/** Streams 0 ("main") and 1 ("legacy") exist from the start, with no command. */
export interface Stream {
  readonly id: number;
  readonly name: string;
  readonly blocking: boolean;
  readonly context: Context;
  readonly timeline: StreamTimeline;
}

export const isLegacy = ({ timeline }: Stream): boolean => timeline.role === "legacy";
