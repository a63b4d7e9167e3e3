// cuRAND's Philox4_32_10 in its legacy ordering, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3".
import type { Payload } from "../../core/simulator/index.js";
import type { Distribution, RandomDtype, RandomSource } from "../backend.js";

const SUBSEQUENCES = 65_536;
const [MULTIPLIER_0, MULTIPLIER_1] = [0xd2511f53, 0xcd9e8d57];
const [KEY_STEP_0, KEY_STEP_1] = [0x9e3779b9, 0xbb67ae85];

/** The upper half of a product of two unsigned 32-bit numbers. Both partial products are exact as doubles. */
function multiplyHigh(a: number, b: number): number {
  return Math.floor(((a >>> 16) * b + Math.floor(((a & 0xffff) * b) / 2 ** 16)) / 2 ** 16);
}

/** The four words of the generator's output number `index`. */
function philox(seed: readonly [number, number], index: number, words: Uint32Array): void {
  let [key0, key1] = seed;
  const block = Math.floor(index / SUBSEQUENCES);
  let c0 = block | 0;
  let c1 = Math.floor(block / 2 ** 32);
  let c2 = index % SUBSEQUENCES;
  let c3 = 0;
  for (let round = 0; round < 10; round++) {
    const next0 = multiplyHigh(c2, MULTIPLIER_1) ^ c1 ^ key0;
    const next2 = multiplyHigh(c0, MULTIPLIER_0) ^ c3 ^ key1;
    c1 = Math.imul(c2, MULTIPLIER_1);
    c3 = Math.imul(c0, MULTIPLIER_0);
    c0 = next0;
    c2 = next2;
    key0 = (key0 + KEY_STEP_0) | 0;
    key1 = (key1 + KEY_STEP_1) | 0;
  }
  words[0] = c0;
  words[1] = c1;
  words[2] = c2;
  words[3] = c3;
}

/** An f32 takes one word of the generator, and an f64 two. The kernels in native-executor/device do the same. */
export class Philox implements RandomSource {
  private key: readonly [number, number] = [0, 0];
  /** How many 32-bit words have been drawn. */
  private position = 0;
  private readonly words = new Uint32Array(4);

  constructor(seed: bigint) {
    this.restart(seed);
  }

  restart(seed: bigint): void {
    this.key = [Number(seed & 0xffffffffn), Number(seed >> 32n)];
    this.position = 0;
  }

  generate(dtype: RandomDtype, distribution: Distribution): Payload {
    const round = dtype === "f32" ? Math.fround : Number;
    const next = dtype === "f32" ? () => this.nextFloat() : () => this.nextDouble();
    return {
      twin: (_, [{ buffer }]) => {
        const values = dtype === "f32" ? new Float32Array(buffer) : new Float64Array(buffer);
        if (distribution.kind === "uniform") {
          const { low, high } = distribution;
          const [scale, least, most] = [high - low, low, high].map(round);
          for (let at = 0; at < values.length; at++) values[at] = Math.min(round(round(next() * scale) + least), most);
          return;
        }
        const [mean, deviation] = [round(distribution.mean), round(distribution.deviation)];
        // Box-Muller makes pairs. With an odd length the last store is out of range, and a typed array ignores it.
        for (let at = 0; at < values.length; at += 2) {
          const radius = deviation * Math.sqrt(-2 * Math.log(next()));
          const angle = 2 * Math.PI * next();
          values[at] = mean + radius * Math.sin(angle);
          values[at + 1] = mean + radius * Math.cos(angle);
        }
      },
    };
  }

  private nextWord(): number {
    const place = this.position % 4;
    if (place === 0) philox(this.key, this.position / 4, this.words);
    this.position++;
    return this.words[place];
  }

  private nextFloat(): number {
    return Math.fround(Math.fround(this.nextWord()) * 2 ** -32 + 2 ** -33);
  }

  private nextDouble(): number {
    const [x, y] = [this.nextWord(), this.nextWord()];
    return ((y >>> 11) * 2 ** 32 + ((x ^ (y << 21)) >>> 0)) * 2 ** -53 + 2 ** -54;
  }
}
