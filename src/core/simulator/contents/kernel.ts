import { checkComputedBytes } from "../limits.js";
import { kernelDigest, type KernelInput } from "./digest.js";
import { loadPattern, patternWord } from "./patterns.js";
import { DEFERRED, KNOWN, Rope, type Source } from "./rope.js";
import { patternBytes } from "./sources.js";

/** Up to this size, computing a digest at once costs about as much as deferring it. */
const EAGER_INPUT_BYTES = 4096;

const totalBytes = (inputs: readonly KernelInput[]): number =>
  inputs.reduce((total, { contents }) => total + contents.bytes, 0);

let kernelsDeferred = 0;

/** A kernel whose digest is computed only if one of its outputs is ever looked at. */
class DeferredKernel {
  private digest: bigint | undefined;
  /** The kernels that this one depends on all have lower serial numbers. */
  private readonly serial = kernelsDeferred++;

  constructor(private inputs: readonly KernelInput[]) {}

  resolve(): bigint {
    if (this.digest !== undefined) return this.digest;
    // A chain of kernels can be as long as the plan, so do not recurse. `met` skips the subtrees that inputs share.
    const needed = new Set<DeferredKernel>([this]);
    const met = new Set<Rope>();
    const need = (source: Source): void => void needed.add((source as DeferredOutput).kernel);
    for (const { inputs } of needed) for (const { contents } of inputs) contents.visitDeferred(need, met);
    const chain = [...needed]
      .filter(({ digest }) => digest === undefined)
      .sort((one, other) => one.serial - other.serial);
    const bytes = chain.reduce((total, kernel) => total + totalBytes(kernel.inputs), 0);
    checkComputedBytes(bytes, "The inputs of the kernels that made these bytes");
    for (const kernel of chain) {
      kernel.digest = kernelDigest(kernel.inputs);
      kernel.inputs = [];
    }
    for (const rope of met) rope.holds &= ~DEFERRED;
    return this.digest!;
  }
}

class DeferredOutput implements Source {
  constructor(
    readonly line: number,
    readonly kernel: DeferredKernel,
    private readonly index: number,
  ) {}

  load(target: Uint8Array, offset: number): void {
    loadPattern(patternWord(this.kernel.resolve(), this.index), target, offset);
  }
}

/** What the `kernel` op writes, given known inputs. */
export function kernelOutputs(inputs: readonly KernelInput[], outputBytes: readonly number[], line: number): Rope[] {
  if (totalBytes(inputs) <= EAGER_INPUT_BYTES && !inputs.some(({ contents }) => contents.holds & DEFERRED)) {
    const digest = kernelDigest(inputs);
    return outputBytes.map((bytes, index) => patternBytes(bytes, patternWord(digest, index), line));
  }
  const kernel = new DeferredKernel(inputs);
  return outputBytes.map((bytes, index) => Rope.leaf(bytes, KNOWN | DEFERRED, new DeferredOutput(line, kernel, index)));
}
