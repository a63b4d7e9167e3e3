import { runInNewContext } from "node:vm";
import { expect, it } from "vitest";
import { decode, Extents, InputError, layoutMamba, layoutTensors, readPlanText } from "../../src/index.js";
import { fileKindOf, layoutCheckpoint } from "../../src/formats/index.js";
import { weightsFile } from "../support/checkpoints.js";

const MIXED = weightsFile("mixed.safetensors");

it.each([
  [() => new Extents(64, 16), "takes its options as { align }, not 16"],
  [() => new Extents(64, { alignment: 16 }), 'no option "alignment"'],
  [() => layoutTensors([], 256), "not 256"],
  [() => layoutTensors({ a: [2] }), "come in a list"],
  [() => layoutMamba(), "dModel"],
  [() => layoutMamba({ dModel: 8, layers: 1, d_state: 4 }), 'Did you mean "dState"'],
  [() => layoutCheckpoint(MIXED, { input_dim: 4 }), 'Did you mean "inputDim"'],
  [() => decode(new ArrayBuffer(4), "f32"), "not an ArrayBuffer"],
  [() => readPlanText("plan.jsonl"), 'a Blob or a stream, not "plan.jsonl"'],
  [() => fileKindOf(Promise.resolve(MIXED)), "not a Promise"],
])("%s is refused", async (call, cause) => {
  const error = await (async () => call())().catch((each) => each);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(cause);
});

it("takes bytes from another realm, or in another view", async () => {
  expect(await fileKindOf(runInNewContext("Uint8Array").from(MIXED))).toBe("layout");
  const view = new DataView(MIXED.buffer, MIXED.byteOffset, MIXED.length);
  expect(await layoutCheckpoint(view)).toEqual(await layoutCheckpoint(MIXED));
});
