// Which of the held waits ends next.

/** Once in this many turns the oldest wait goes first, so that none starves. */
const FAIR_TURN = 32;
const MOST_SEARCHED = 64;

export interface Ordered<Wait> {
  /** The held waits of its stream, the latest in the stream first. */
  readonly lane: Wait[];
  /** The plan line of the wait's event, which gives its position in the stream. */
  readonly line: number;
  /** False if nothing seems to await the function that awaits it. */
  isFollowed(): boolean;
  isOver: boolean;
}

export class WaitOrder<Wait extends Ordered<Wait>> {
  /** Oldest first. A wait that is over is removed only when it reaches either end of the list. */
  private readonly waits: Wait[] = [];
  private ended = 0;

  get isShort(): boolean {
    return this.waits.length <= MOST_SEARCHED;
  }

  add(wait: Wait): void {
    const { lane, line } = wait;
    const later = lane.findIndex((other) => other.line <= line);
    lane.splice(later < 0 ? lane.length : later, 0, wait);
    this.waits.push(wait);
  }

  /**
   * A forgotten wait should end last. So this prefers the newest wait whose function something awaits, or else the
   * newest of all. Ending a wait orders all earlier work of its stream, so the earlier waits of that stream end first.
   */
  next(): Wait | undefined {
    const { waits } = this;
    while (waits.at(-1)?.isOver) waits.pop();
    if (waits.length === 0) return void (this.ended = 0);
    if (this.ended % FAIR_TURN === FAIR_TURN - 1) {
      waits.splice(
        0,
        waits.findIndex(({ isOver }) => !isOver),
      );
      return waits[0].lane.at(-1);
    }
    const followed = waits.slice(-MOST_SEARCHED).findLast((wait) => !wait.isOver && wait.isFollowed());
    return (followed ?? waits.at(-1)!).lane.at(-1);
  }

  end(wait: Wait): void {
    wait.lane.splice(wait.lane.lastIndexOf(wait), 1);
    wait.isOver = true;
    this.ended++;
  }
}
