import { describe, expect, it } from "vitest";
import { layoutCheckpoint } from "../../../src/formats/index.js";
import { folderOf, GGUF_VALUE, ggufFile, jsonFile, safetensorsOfNames } from "../../support/checkpoints.js";

const gguf = (name, parts) =>
  ggufFile({ metadata: [["split.count", GGUF_VALUE.u16, parts]], tensors: [{ name, shape: [2] }], dataBytes: 8 });
const [FIRST, SECOND] = ["m-00001-of-00002.gguf", "m-00002-of-00002.gguf"];
const split = { [FIRST]: gguf("a", 2), [SECOND]: gguf("b", 2) };

async function summary(source, options) {
  const { tensors, warnings } = await layoutCheckpoint(source, options);
  return [tensors.map(({ name }) => name).join(), ...warnings.map(({ message }) => message)];
}
const fromFile = (name, files) => summary(new File([files[name]], name), { open: (other) => files[other] });
const saying = (text) => expect.stringContaining(text);

describe("a split GGUF", () => {
  it.each(["mmproj-F16.gguf", "m.mmproj-f16.gguf", "imatrix.gguf"])(
    "is its folder's model, beside %s",
    async (name) => {
      const files = { ...split, [name]: gguf("other", 0) };
      expect(await summary(folderOf(files))).toEqual(["a,b", saying(`without "${name}"`)]);
      expect(await summary(folderOf({ "m.gguf": gguf("a", 0), [name]: files[name] }))).toEqual(["a", saying(name)]);
      expect(await summary(folderOf({ [name]: files[name] }))).toEqual(["other"]);
      expect(await fromFile(name, files)).toEqual(["other"]);
    },
  );

  it("is read whole from any part, as a folder with several models says", async () => {
    const files = { ...split, "q8.gguf": gguf("c", 0) };
    await expect(summary(folderOf(files))).rejects.toThrow(
      `"${FIRST}", "q8.gguf". Give only the file to use. Any part`,
    );
    for (const name of [FIRST, SECOND]) expect(await fromFile(name, files)).toEqual(["a,b"]);
  });

  it("says why the other parts were not found", async () => {
    expect(await fromFile(FIRST, { [FIRST]: split[FIRST] })).toEqual(["a", saying(`"${SECOND}" is not beside it`)]);
    const renamed = { "m.gguf": split[FIRST] };
    expect(await fromFile("m.gguf", renamed)).toEqual(["a", saying("found by names such as")]);
    expect(await summary(folderOf(renamed))).toEqual(["a", saying("found by names such as")]);
  });
});

describe("a safetensors file by itself", () => {
  const shard = safetensorsOfNames(["a"]);
  const index = (weight_map) => ({ "model.safetensors.index.json": jsonFile({ weight_map }) });
  it.each([
    ["model-00002-of-00005.safetensors", {}, [saying("one of the model's 5 shards")]],
    ["weights_1_of_3.safetensors", {}, [saying("3 shards")]],
    ["layer0.safetensors", index({ a: "layer0.safetensors", b: "layer1.safetensors" }), [saying("2 shards")]],
    ["adapter.safetensors", index({ a: "layer0.safetensors", b: "layer1.safetensors" }), []],
    ["layer0.safetensors", index(7), []],
    ["model-00001-of-00001.safetensors", {}, []],
  ])("warns only if %s is a shard", async (name, others, warnings) => {
    expect(await fromFile(name, { [name]: shard, ...others })).toEqual(["a", ...warnings]);
  });
});
