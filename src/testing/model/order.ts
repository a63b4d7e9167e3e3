/** A node of the happens-before graph. `past` has one bit for itself and one for each node that leads to it. */
export interface Moment {
  readonly bit: bigint;
  readonly past: bigint;
}

/** The happens-before graph, kept as its transitive closure. Nothing is ever dropped from it. */
export class Order {
  private nextBit = 1n;

  /** A new node, with an edge from each of `earlier`. */
  after(...earlier: readonly (Moment | undefined)[]): Moment {
    const bit = this.nextBit;
    this.nextBit <<= 1n;
    return { bit, past: earlier.reduce((past, moment) => past | (moment?.past ?? 0n), bit) };
  }

  /** Runs `look`, then discards the nodes that it made, so that what-if questions do not grow the graph. */
  supposing<Answer>(look: () => Answer): Answer {
    const { nextBit } = this;
    const answer = look();
    this.nextBit = nextBit;
    return answer;
  }
}

export function leadsTo(earlier: Moment, later: Moment): boolean {
  return (later.past & earlier.bit) !== 0n;
}
