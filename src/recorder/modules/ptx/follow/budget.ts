// Bounds the work, so that no text takes longer than its length allows.

/** Thrown when a kernel cannot be followed to its end. All that it is given then counts as unknown. */
export class GivenUp extends Error {}

export class Budget {
  constructor(public left: number) {}

  spend(work: number): void {
    if ((this.left -= work) < 0) throw new GivenUp();
  }
}
