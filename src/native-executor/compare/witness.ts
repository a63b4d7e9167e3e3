import type { Command, Executor, Memory, Region } from "../../core/simulator/index.js";

/** Bytes are compared in pieces of at most this size. Recordings hold such pieces, so it never changes. */
export const PIECE_BYTES = 2 ** 20;

/** Identifies one piece of bytes in a way that is stable from run to run. */
export interface Question {
  /** The `read`, counted among the plan's ops from 1; at the end of the plan, the buffer's name. */
  readonly of: number | string;
  /** From the start of what is read. */
  readonly offset: number;
  readonly bytes: number;
}

/** The bytes themselves, valid only until the next question, or their SHA-256. */
export type Answer = Uint8Array | { readonly digest: string };

/** What the simulator is compared with: a GPU, or a recording of one. A recording may lack an answer. */
export interface Witness {
  readonly executor: Executor;
  /** `op` counts as in `Question`. */
  addressOf(memory: Memory, op: number): bigint | undefined;
  /** Fetches one piece. `read` is undefined for memory that is compared at the end of the plan. */
  look(question: Question, region: Region, read: Command<"read"> | undefined): Answer | undefined;
}
