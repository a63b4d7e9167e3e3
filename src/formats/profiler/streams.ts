import { type Nesting, NO_CALL } from "./nesting.js";
import type { Records } from "./records.js";

/** Kineto's streams count from 1. */
export const NO_STREAM = 0;

/**
 * A memory event names no stream, but an operator allocates on the stream that its first kernel runs on. This gives
 * that stream for each memory event, by its row, where there is one.
 */
export function launchStreams(
  { calls, kernels, memory }: Records,
  { call, outermost }: Nesting,
  callOrder: Uint32Array,
): Int32Array {
  const { externalId, stream } = kernels.columns;
  if (stream.subarray(0, kernels.length).every((each) => each === stream[0])) return new Int32Array(memory.length);
  const byId = kernels.rowsSortedBy((one, other) => externalId[one] - externalId[other]);
  function streamOf(id: number): number {
    let low = 0;
    for (let high = byId.length; low < high;) {
      const middle = (low + high) >> 1;
      if (externalId[byId[middle]] < id) low = middle + 1;
      else high = middle;
    }
    return id > 0 && low < byId.length && externalId[byId[low]] === id ? stream[byId[low]] : NO_STREAM;
  }
  const ofCall = new Int32Array(calls.length);
  for (const row of callOrder) {
    if (outermost[row] !== NO_CALL) ofCall[outermost[row]] ||= streamOf(calls.columns.externalId[row]);
  }
  return call.map((row) => (row === NO_CALL ? NO_STREAM : ofCall[row]));
}

/** Counts the streams that the blocks of one segment seem to be on. */
export class StreamVotes {
  private readonly votes = new Map<number, number>();
  winner = NO_STREAM;

  add(stream: number): void {
    if (stream === NO_STREAM) return;
    this.votes.set(stream, (this.votes.get(stream) ?? 0) + 1);
    if (this.votes.get(stream)! > (this.votes.get(this.winner) ?? 0)) this.winner = stream;
  }
}
