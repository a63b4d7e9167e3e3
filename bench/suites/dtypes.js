// Every contender writes into an array that exists already, so that none is timed on touching new pages.
import { Float16Array } from "@petamoriken/float16";
import { decode, encode } from "memtwin";
import { compare } from "../harness/compare.js";
import { seededRandom } from "../harness/random.js";

const LENGTH = 2 ** 22;
const below = seededRandom();
/** Like a model's weights: small, and of either sign. */
const floats = Float32Array.from({ length: LENGTH }, () => (below(2 ** 24) - below(2 ** 24)) / 2 ** 26);
const [codes, widened] = [new Uint16Array(LENGTH), new Float32Array(LENGTH)];
const bufferOf = (array) => Buffer.from(array.buffer);

/** The library has no bf16, so a plain loop stands beside it. Its conversions take a source and a target. */
const LIBRARY = {
  name: "@petamoriken/float16 (f16)",
  narrow: (from, to) => new Float16Array(to.buffer).set(from),
  // Its fastest way by far: indexing goes through a Proxy, and getFloat16 is slower still.
  widen: (from, to) => new Float16Array(from.buffer).forEach((value, index) => (to[index] = value)),
};
const BF16_LOOP = {
  name: "a loop on the bits, ignoring NaN",
  narrow(from, to) {
    const bits = new Int32Array(from.buffer);
    for (let index = 0; index < to.length; index++)
      to[index] = (bits[index] + 0x7fff + ((bits[index] >> 16) & 1)) >> 16;
  },
  widen(from, to) {
    const bits = new Int32Array(to.buffer);
    for (let index = 0; index < from.length; index++) bits[index] = from[index] << 16;
  },
};

/** The two contenders of `converter`. They must give the bytes that `reference` gives. */
function contenders(converter, reference = converter) {
  const [rightCodes, rightFloats] = [new Uint16Array(LENGTH), new Float32Array(LENGTH)];
  reference.narrow(floats, rightCodes);
  reference.widen(rightCodes, rightFloats);
  const contender = (convert, from, to, right) => ({
    name: converter.name,
    prepare: () => to.fill(0),
    run: () => convert(from, to),
    check: () => bufferOf(to).equals(bufferOf(right)),
  });
  return [
    contender(converter.narrow, floats, codes, rightCodes),
    contender(converter.widen, rightCodes, widened, rightFloats),
  ];
}

for (const [dtype, reference, peers] of [
  ["f16", LIBRARY, [LIBRARY]],
  ["bf16", BF16_LOOP, [LIBRARY, BF16_LOOP]],
]) {
  const memtwin = {
    name: "memtwin",
    narrow: (from, to) => encode(from, dtype, bufferOf(to)),
    widen: (from, to) => decode(from, dtype, to),
  };
  const [ours, theirs] = [contenders(memtwin, reference), peers.map((peer) => contenders(peer))];
  for (const [side, direction] of [`f32 to ${dtype}`, `${dtype} to f32`].entries()) {
    const work = `${direction}, for each of ${LENGTH.toLocaleString("en-US")} elements`;
    await compare({
      work,
      subject: ours[side],
      peers: theirs.map((pair) => pair[side]),
      operations: LENGTH,
      warmUps: 3,
    });
  }
}
