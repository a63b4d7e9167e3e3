import { formatSize, LimitError } from "../../../core/support/index.js";
import { type Model, type ModelOptions, modelsOf, type Trial } from "../run.js";
import { bufferBytes } from "./column-sums.js";
import type { Scaling } from "./scaling.js";
import { requestedPeakAt, sizesAt, withWorkspacesScaled } from "./sizes.js";
import { unseenSums, withBuffers } from "./unseen-sums.js";

/** The largest size that a snapshot may hold. Sums of such sizes are still exact. */
export const MOST_BYTES = 2 ** 50;
const WORKSPACE_FACTORS = [0.95, 1.05];

/** Runs the model of the allocator on what a program would ask for at any batch. */
export class Trials {
  constructor(
    private readonly scaling: Scaling,
    readonly model: Model,
    private readonly sizesFor: (batch: number, workspaceFactor?: number) => Float64Array,
  ) {}

  withNoLimit(batch: number): Trial {
    if (requestedPeakAt(this.scaling, batch) <= MOST_BYTES) return this.under(Infinity, batch);
    throw new LimitError(
      `At batch ${batch} the run is over the limit of ${formatSize(MOST_BYTES)} that can be predicted.`,
    );
  }

  under(capacity: number, batch: number): Trial {
    return this.model.replay(this.sizesFor(batch), capacity);
  }

  /** The peaks of reserved bytes if the workspaces are a little smaller or larger than they are taken to be. */
  reservedRange(batch: number): number[] {
    return WORKSPACE_FACTORS.map(
      (factor) => this.model.replay(this.sizesFor(batch, factor), Infinity).peaks.reserved.bytes,
    );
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

/** For each set of rules that the run's PyTorch may have, the newest first. */
export function trialsOf(scaling: Scaling, options: ModelOptions): Trials[] {
  const { own } = scaling;
  const sums = unseenSums(scaling);
  const { trace, starts } = withBuffers(own.trace, sums);
  const models = modelsOf(own, trace, options);
  const { startEvent } = models[0];
  function sizesFor(batch: number, workspaceFactor?: number): Float64Array {
    const usual = sizesAt(scaling, batch);
    const recorded = workspaceFactor ? withWorkspacesScaled(scaling, usual, workspaceFactor) : usual;
    let added = 0;
    return new Float64Array(startEvent.length).map((_bytes, id) =>
      startEvent[id] === starts[added] ? bufferBytes(sums[added++], batch / own.batch) : recorded[id - added],
    );
  }
  return models.map((model) => new Trials(scaling, model, sizesFor));
}
