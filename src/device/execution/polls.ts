// Makes `event.query()` answer "not yet" for as long as a held wait would last.
import type { RecordedEvent } from "../../core/simulator/index.js";
import { entryOf } from "../../core/support/index.js";
import { type HeldWaits, nextTurn } from "./held-waits.js";

/** After this many queries in one turn of the event loop the answer is "done", so that a busy loop ends too. */
const QUERIES_BEFORE_DONE = 3;

interface Poll {
  queriesInThisTurn: number;
  isOver: boolean;
}

export class Polls {
  /** By stream, since a program may record a new event for each query. */
  private readonly polls = new Map<string, Poll>();

  constructor(private readonly heldWaits: HeldWaits | undefined) {}

  mayEnd(stream: string, record: RecordedEvent): boolean {
    const poll = entryOf(this.polls, stream, () => this.begin(stream, record));
    if (poll.queriesInThisTurn === 0 && this.heldWaits) void nextTurn().then(() => (poll.queriesInThisTurn = 0));
    return poll.isOver || ++poll.queriesInThisTurn > QUERIES_BEFORE_DONE;
  }

  end(stream: string): void {
    this.polls.delete(stream);
  }

  private begin(stream: string, record: RecordedEvent): Poll {
    const poll = { queriesInThisTurn: 0, isOver: false };
    void this.heldWaits?.hold(stream, record, Promise.resolve(), () => false).then(() => (poll.isOver = true));
    return poll;
  }
}
