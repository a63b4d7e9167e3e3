import { describe, expect, it } from "vitest";
import { LimitError } from "../../../src/index.js";
import { layoutCheckpoint } from "../../../src/formats/index.js";
import { entry, GGUF_VALUE, ggufFile, jsonFile, safetensorsFile, sparseFile } from "../../support/checkpoints.js";

const { u8, array } = GGUF_VALUE;
const HUGE = 2 ** 40;

/** A huge file that starts with `head`, in which the 64 bits at `offset` claim `value`. */
function claiming(head, offset, value) {
  head.writeBigUInt64LE(BigInt(value), offset);
  return sparseFile(head, HUGE);
}

async function expectLimit(source, limit) {
  const error = await layoutCheckpoint(source).catch((each) => each);
  expect(error).toBeInstanceOf(LimitError);
  expect(error.message).toMatch(limit);
}

const nested = (depth) => (depth === 0 ? [u8, []] : [array, [nested(depth - 1)]]);
const manyKeys = (length) => Array.from({ length }, (_, index) => `"t${index}":0`).join();

describe("a checkpoint past a limit is refused with its name", () => {
  it.each([
    ["a safetensors header", () => claiming(safetensorsFile({ a: 0 }), 0, 100_000_001), /100,000,000 bytes/],
    [
      "a safetensors header of 2^64 - 1",
      () => claiming(safetensorsFile({ a: 0 }), 0, 2n ** 64n - 1n),
      /100,000,000 bytes/,
    ],
    ["a config", () => sparseFile(jsonFile({ a: 0 }), HUGE), /100,000,000 bytes/],
    ["GGUF tensors", () => claiming(ggufFile({}), 8, 500_001), /500,000 tensors/],
    ["GGUF keys", () => claiming(ggufFile({}), 16, 100_001), /100,000 keys/],
    [
      "a GGUF array",
      () => claiming(ggufFile({ metadata: [["k", array, [u8, []]]] }), 41, 2 ** 39),
      /100,000,000 bytes/,
    ],
  ])("before it is read: %s", async (_name, make, limit) => {
    const file = make();
    await expectLimit(file, limit);
    expect(file.bytesRead).toBeLessThan(10_000);
  });

  it.each([
    ["safetensors tensors", () => safetensorsFile(`{${manyKeys(500_002)}`), /500,000 tensors/],
    ["an index's tensors", () => Buffer.from(`{"weight_map":{${manyKeys(500_002)}`), /500,000 tensors/],
    ["JSON nesting", () => safetensorsFile(`{"a":${"[".repeat(64)}`), /64 levels/],
    ["JSON values", () => safetensorsFile(`{"a":[${"0,".repeat(5_000_000)}`), /5,000,000 values/],
    ["safetensors dimensions", () => safetensorsFile({ a: entry("U8", Array(65).fill(1), 0, 1) }, 1), /64 dimensions/],
    ["GGUF dimensions", () => ggufFile({ tensors: [{ name: "a", shape: Array(65).fill(1) }] }), /64 dimensions/],
    ["GGUF nesting", () => ggufFile({ metadata: [["k", array, nested(17)]] }), /16 deep/],
    ["Mamba layers", () => jsonFile({ d_model: 8, n_layer: 10_001 }), /10,000 layers/],
  ])("before it is built: %s", (_name, make, limit) => expectLimit(make(), limit));
});

describe("a stream with no end", () => {
  it.each([
    ["zeros", "", "\0", /not a safetensors or GGUF file/],
    ["text", "", "y\n", /not a safetensors or GGUF file/],
    ["JSON", '{"a":"', "a", /100,000,000 bytes/],
  ])("of %s is refused and closed", async (_name, start, repeated, cause) => {
    let closed = false;
    async function* endless() {
      try {
        yield Buffer.from(start);
        const chunk = Buffer.alloc(2 ** 20, repeated);
        for (let count = 0; count < 1000; count++) yield chunk;
        throw new Error("It was read on and on.");
      } finally {
        closed = true;
      }
    }
    await expect(layoutCheckpoint(endless())).rejects.toThrow(cause);
    expect(closed).toBe(true);
  });
});
