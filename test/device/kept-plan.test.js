import fc from "fast-check";
import { expect, test } from "vitest";
import { formatLine } from "../../src/core/plan/format.js";
import { KeptPlan } from "../../src/device/session/kept-plan.js";
import { LimitError } from "../../src/index.js";

test("a kept plan gives back each line as it came, or as it was replaced", () => {
  // The emoji and "𐘀" share the first or the second half of their surrogate pairs.
  const name = fc.string({ unit: fc.constantFrom("a", "1", " ", "\n", "é", "\ud800", "😀", "😁", "𐘀", "\ufeff") });
  const entries = fc.array(fc.tuple(name, fc.constantFrom("a.js:1", undefined), fc.boolean()), { size: "medium" });
  const property = fc.property(entries, (given) => {
    const plan = new KeptPlan();
    // The last entry fills a chunk, which forces all the entries to be encoded as UTF-8.
    const expected = [...given, ["x".repeat(20_000)]].map(([id, site, isReplaced], index) => {
      const [line, other] = [id, `${id}!`].map((each) => formatLine({ op: "free", id: each }));
      plan.append(line, site, "free");
      if (isReplaced) plan.replace(index + 1, other, line);
      return isReplaced ? other : line;
    });
    expect(plan.text("tail\n")).toBe(`${expected.join("")}tail\n`);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("a plan that no string can hold is refused at once, and still comes in pieces", () => {
  const [plan, line] = [new KeptPlan(), `${"x".repeat(2 ** 20 - 1)}\n`];
  for (let count = 0; count < 512; count++) plan.append(line);
  expect(() => plan.text("")).toThrow(LimitError);
  expect(() => plan.text("")).toThrow(/512 MiB of text.*toPlan\(sink\).*record: sink/);
  expect([...plan.pieces("")].reduce((length, piece) => length + piece.length, 0)).toBe(2 ** 29);
});

test("a loop takes under 20 bytes for each op, and a plan past the limit is dropped", () => {
  const plan = new KeptPlan(200_000);
  const allocate = (from, to) => {
    for (let count = from; count < to; count++) {
      plan.append(formatLine({ op: "alloc", id: `page#${count}`, bytes: 4096, site: "src/cache.js:41" }));
    }
  };
  allocate(0, 10_000);
  expect(plan.text("").split("\n")).toHaveLength(10_001);
  allocate(10_000, 30_000);
  expect(() => plan.text("")).toThrow(/dropped.*record: sink/);
});
