import { MIN_BLOCK_BYTES, SMALL_BLOCK_BYTES } from "../../model/sizes.js";

/** How a block's size goes with the batch. The first three are regular: that is how tensors go. */
export const GROWTH = {
  fixed: 0,
  proportional: 1,
  square: 2,
  /** A fixed part and a part for each sample, as a convolution's workspace has. */
  between: 3,
  /** In inverse proportion. */
  shrinking: 4,
  /** Any other way, as when cuDNN chooses another algorithm. */
  erratic: 5,
  /** A part that goes with the batch and a part that goes with its square, as the scores of new tokens against all do. */
  steep: 6,
  unmatched: 7,
} as const;
export type Growth = (typeof GROWTH)[keyof typeof GROWTH];

/** By growth, for sizes that are not exactly fixed or proportional. Runs in the wrong order must align, to be told so. */
const SCORES = [2, 2, 1, 0, 1, -1, -1];
/** A few elements of padding, or a row more than the batch, still leave a size regular. */
const TOLERANCE = 0.02;

export function isRegular(growth: number): boolean {
  return growth <= GROWTH.square;
}

/** Tells how sizes grow from one batch to another. "Own" is the run that is scaled, whose batch may be the smaller. */
export class SizeJudge {
  private readonly ratio: number;

  constructor(
    readonly ownBatch: number,
    readonly otherBatch: number,
    /** Whether the sizes are those of blocks, which may hold more than was asked for. */
    readonly areRounded: boolean,
  ) {
    this.ratio = Math.max(ownBatch, otherBatch) / Math.min(ownBatch, otherBatch);
  }

  growthOf(ownBytes: number, otherBytes: number): Growth {
    const small = this.ownBatch < this.otherBatch ? ownBytes : otherBytes;
    const large = ownBytes + otherBytes - small;
    const { ratio } = this;
    const offFixed = Math.abs(large - small);
    const offProportional = Math.abs(large - ratio * small);
    const offSquare = Math.abs(large - ratio * ratio * small);
    const slack = this.areRounded ? (large > SMALL_BLOCK_BYTES ? SMALL_BLOCK_BYTES : MIN_BLOCK_BYTES) : 0;
    const allowed = Math.max(TOLERANCE * (1 - 1 / ratio) * large, slack);
    if (offFixed <= Math.min(offProportional, slack)) return GROWTH.fixed;
    // A block that kept the rest of its segment can look like a square by chance.
    if (offProportional <= slack) return GROWTH.proportional;
    if (offProportional <= Math.min(offSquare, allowed + ratio * slack)) return GROWTH.proportional;
    if (offSquare <= allowed + ratio * ratio * slack) return GROWTH.square;
    if (Math.abs(ratio * large - small) <= allowed) return GROWTH.shrinking;
    if (large > ratio * small && large < ratio * ratio * small) return GROWTH.steep;
    return large > small && large < ratio * small ? GROWTH.between : GROWTH.erratic;
  }

  readonly score = (ownBytes: number, otherBytes: number): number => {
    const ownPart = ownBytes * this.otherBatch;
    const otherPart = otherBytes * this.ownBatch;
    if (ownBytes === otherBytes || ownPart === otherPart) return 3;
    return SCORES[this.growthOf(ownBytes, otherBytes)];
  };
}
