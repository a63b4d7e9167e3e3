/** A way in which the GPU did not do what the simulator says. */
export interface Divergence {
  /** "unrecorded": the recording does not hold what the simulator now asks about. */
  readonly kind: "bytes" | "misaligned-address" | "overlapping-addresses" | "driver-error" | "unrecorded";
  /** For `bytes`: the line of the `read` or, for memory compared at the end, of the last op that wrote the buffer. */
  readonly line: number;
  readonly message: string;
  readonly buffer?: string;
  /** The first byte that differs, counted from the start of `buffer`. Against a digest, the start of the piece. */
  readonly offset?: number;
  /** `expected` is the simulator's value of that byte and `actual` the GPU's. Both are absent against a digest. */
  readonly expected?: number;
  readonly actual?: number;
  /** The line of the `write`, `fill` or `kernel` that made the expected byte. */
  readonly originLine?: number;
}
