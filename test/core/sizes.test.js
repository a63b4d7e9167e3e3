import fc from "fast-check";
import { expect, test } from "vitest";
import { formatSize, InputError, parseSize } from "../../src/index.js";

test.for([
  ["0", 0],
  ["4096", 4096],
  ["24GiB", 24 * 2 ** 30],
  ["24GB", 24e9],
  [" 24 gib ", 24 * 2 ** 30],
  ["1.5 KiB", 1536],
  ["0.3GB", 3e8],
  ["7 bytes", 7],
  ["9007199254740991", 2 ** 53 - 1],
])("%j is %i bytes", ([text, bytes]) => {
  expect(parseSize(text)).toBe(bytes);
});

test.for(["", "-1", "1.5", "24G", "1,5GiB", "1e9", "0x10", "GiB", "24 GiB free", "9007199254740992", "8PiB"])(
  "%j is refused",
  (text) => {
    expect(() => parseSize(text)).toThrow(InputError);
  },
);

test("any text is a safe integer or a clear error", () => {
  const unit = fc.constantFrom(..."0199. kKmgGtpiIbB-e\u0000\u001b", "GiB", "99999999999");
  const property = fc.property(fc.string({ unit }), (text) => {
    try {
      return Number.isSafeInteger(parseSize(text));
    } catch (error) {
      return error instanceof InputError && !/\p{Cc}/u.test(error.message);
    }
  });
  fc.assert(property, { seed: 8, numRuns: 20_000 });
});

test("a printed size reads back within its two decimals", () => {
  const property = fc.property(fc.integer({ min: 1, max: 2 ** 52 }), (bytes) => {
    expect(Math.abs(parseSize(formatSize(bytes)) / bytes - 1)).toBeLessThan(0.006);
  });
  fc.assert(property, { seed: 8 });
});
