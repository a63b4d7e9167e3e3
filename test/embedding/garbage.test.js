// Calls every function with a mix of valid and nonsense arguments, beside a heap whose handle those calls never get.
import { expect, it } from "vitest";
import { seededRandom } from "../../bench/harness/random.js";
import { CODES, EXCHANGE_BYTES, FUNCTIONS, Host } from "./host.js";

const CALLS = 100_000;
const GIVES = {
  heap_create: "heap",
  heap_allocate: "block",
  registry_create: "registry",
  registry_register: "entry",
  pack_create: "packing",
};

it("survives garbage: no trap, no code outside the manual, and no harm to a bystander", () => {
  const below = seededRandom();
  const pick = (list) => list[below(list.length)];
  const host = new Host();
  const { core, at } = host;
  const bystander = core.heap_create(4000n, 4n);
  const blocks = Array.from({ length: 100 }, () => core.heap_allocate(bystander, 8n));
  const handles = Object.fromEntries(Object.values(GIVES).map((kind) => [kind, [0n]]));
  const recent = (kind) => handles[kind].at(-1 - below(Math.min(3, handles[kind].length)));
  const garbage = () => {
    const power = 2n ** BigInt(below(64));
    const handle = recent(pick(Object.keys(handles)));
    return pick([0n, power, power - 1n, -power, handle, handle ^ power, BigInt(below(2 ** 30)) * power]);
  };
  const plausible = (name) => {
    if (name in handles) return recent(name);
    return BigInt({ at: at + below(64) * 8, capacity: 64 << below(20), align: 1 << below(4) }[name] ?? below(12));
  };

  const [succeeded, codes] = [new Set(), new Set()];
  // Moving the exchange buffer would make `at` stale, and every later call would be refused for that alone.
  const names = Object.keys(FUNCTIONS).filter((name) => name !== "exchange_buffer");
  for (let call = 0; call < CALLS; call++) {
    const name = pick(names);
    host.words[below(EXCHANGE_BYTES / 32)] = below(4) ? BigInt(below(12)) : garbage();
    const args = FUNCTIONS[name].map(({ name, type }) => {
      const value = below(6) ? plausible(name) : garbage();
      if (value === bystander) return 0n;
      if (type.endsWith("64")) return value;
      // Keep the numbers of buffers and steps small: large ones are valid, and only cost memory and time.
      const number = Number(BigInt.asIntN(32, value));
      return name === "steps" || (name === "room" && number <= 1_000_000) ? number % 2000 : number;
    });
    const result = core[name](...args);
    if (result < 0n) codes.add(result);
    else succeeded.add(name);
    if (result > 0n && name in GIVES) handles[GIVES[name]].push(result);
  }

  expect(succeeded).toEqual(new Set(names));
  expect(codes).toEqual(new Set(Object.values(CODES).filter((code) => code !== CODES.NO_MEMORY)));
  expect(blocks.map((block) => core.heap_offset(bystander, block))).toEqual(
    blocks.map((_, index) => BigInt(8 * index)),
  );
  for (const block of blocks) core.heap_free(bystander, block);
  expect(host.read(Number(core.heap_free_extents(bystander, at, 9)), 2)).toEqual([[0n, 4000n]]);
});
