import { Registry } from "memtwin";
import { compare } from "../harness/compare.js";
import { seededRandom } from "../harness/random.js";

const STAMPS = 500_000;
const ENTRY_BYTES = 4096n;
const FIRST_ADDRESS = 0x7f00_0000_0000n;

/** The entries are registered in a random order, and each stamp is of a random one. */
function stamping(live) {
  const below = seededRandom();
  const addressOf = (index) => FIRST_ADDRESS + BigInt(index) * 2n * ENTRY_BYTES;
  const registry = new Registry();
  const shuffled = Array.from({ length: live }, (_, index) => ({ index, key: below(2 ** 32) }));
  for (const { index } of shuffled.sort((one, other) => one.key - other.key)) {
    registry.register(1n, addressOf(index), ENTRY_BYTES);
  }
  const requests = Array.from({ length: STAMPS }, () => [[addressOf(below(live)) + 256n, 1024n]]);
  return {
    name: `${live.toLocaleString("en-US")} live entries`,
    run() {
      let current = 0;
      for (const ranges of requests) if (registry.stamp(1n, ranges).isCurrent()) current++;
      return current;
    },
    check: (current) => current === STAMPS && registry.stamp(1n, [[addressOf(0) + ENTRY_BYTES, 1n]]) === null,
  };
}

await compare({
  work: "A Registry stamp and its check",
  subject: stamping(100_000),
  peers: [{ ...stamping(1000), isBaseline: true }],
  operations: STAMPS,
});
