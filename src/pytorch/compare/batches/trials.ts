import { formatSize, LimitError } from "../../../core/support/index.js";
import { type ModelOptions, modelOf, type Trial } from "../run.js";
import { bufferBytes } from "./column-sums.js";
import type { Scaling } from "./scaling.js";
import { requestedPeakAt, sizesAt } from "./sizes.js";
import { unseenSums, withBuffers } from "./unseen-sums.js";

/** The largest size that a snapshot may hold. Sums of such sizes are still exact. */
export const MOST_BYTES = 2 ** 50;

/** Runs the model of the allocator on what a program would ask for at any batch. */
export class Trials {
  readonly config: string;
  private readonly replay: (batch: number, capacity: number) => Trial;

  constructor(
    private readonly scaling: Scaling,
    options: ModelOptions,
  ) {
    const { own } = scaling;
    const sums = unseenSums(scaling);
    const { trace, starts } = withBuffers(own.trace, sums);
    const model = modelOf(own, trace, options);
    this.config = model.config;
    this.replay = (batch, capacity) => {
      const recorded = sizesAt(scaling, batch);
      let added = 0;
      const sizes = new Float64Array(model.startEvent.length).map((_bytes, id) =>
        model.startEvent[id] === starts[added] ? bufferBytes(sums[added++], batch / own.batch) : recorded[id - added],
      );
      return model.replay(sizes, capacity);
    };
  }

  withNoLimit(batch: number): Trial {
    if (requestedPeakAt(this.scaling, batch) <= MOST_BYTES) return this.replay(batch, Infinity);
    throw new LimitError(
      `At batch ${batch} the run is over the limit of ${formatSize(MOST_BYTES)} that can be predicted.`,
    );
  }

  under(capacity: number, batch: number): Trial {
    return this.replay(batch, capacity);
  }

  /**
   * A batch that fits while the next does not: 0 if a batch of 1 is too large, and null if none is. Fitting is not quite
   * monotonic, so a slightly larger one may be lucky, and the search starts from one that is known to fit, or 0.
   */
  largestUnder(capacity: number, knownToFit: number, onProgress?: (share: number) => void): number | null {
    let high = this.scaling.own.batch;
    for (; requestedPeakAt(this.scaling, high) <= capacity; high *= 2) if (high > capacity) return null;
    let low = knownToFit;
    for (const range = high; high - low > 1;) {
      const middle = Math.floor((low + high) / 2);
      if (this.under(capacity, middle).fits) low = middle;
      else high = middle;
      onProgress?.(1 - Math.log(high - low) / Math.log(range));
    }
    return low;
  }
}
