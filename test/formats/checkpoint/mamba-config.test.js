import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { layoutMamba } from "../../../src/index.js";
import { layoutCheckpoint } from "../../../src/formats/index.js";
import { jsonFile, weightsFile } from "../../support/checkpoints.js";

const ORIGINAL = { d_model: 40, n_layer: 2 };
const TRANSFORMERS = { model_type: "mamba", hidden_size: 40, num_hidden_layers: 2 };
const layoutOf = (config, options) => layoutCheckpoint(jsonFile(config), options);

describe("a Mamba config", () => {
  it("gives each layer the tensors that Transformers saved for it", async () => {
    const lengths = async (file) => {
      const { tensors } = await layoutCheckpoint(weightsFile(`mamba-tiny/${file}`));
      return tensors.flatMap(({ name, lengthElements }) => (name.includes("layers.1.") ? [lengthElements] : [])).sort();
    };
    expect(await lengths("config.json")).toHaveLength(10);
    expect(await lengths("config.json")).toEqual(await lengths("model.safetensors"));
  });

  it.each([
    [{ ...ORIGINAL, ssm_cfg: {} }, {}],
    [{ ...ORIGINAL, ssm_cfg: null, hidden_size: null }, {}],
    [{ ...TRANSFORMERS, time_step_rank: "auto" }, {}],
    [
      { ...ORIGINAL, ssm_cfg: { expand: 3, dt_rank: 7, d_state: 5, d_conv: 2 } },
      { expand: 3, dtRank: 7, dState: 5, dConv: 2 },
    ],
    [
      { ...TRANSFORMERS, expand: 3, time_step_rank: 7, state_size: 5, conv_kernel: 2 },
      { expand: 3, dtRank: 7, dState: 5, dConv: 2 },
    ],
    [{ ...TRANSFORMERS, expand: 1.26, intermediate_size: 50, d_inner: 50 }, { dInner: 50 }],
    [
      { ...ORIGINAL, d_state: 5, d_conv: 2, dt_rank: 7 },
      { dtRank: 7, dState: 5, dConv: 2 },
    ],
    [{ ...TRANSFORMERS, expand: 1.5 }, { dInner: 60 }],
    [{ d_model: 40, num_hidden_layers: 2, time_step_rank: "auto", ssm_cfg: { dt_rank: 9 } }, { dtRank: 9 }],
  ])("%j is read", async (config, sizes) => {
    const expected = layoutMamba({ dModel: 40, layers: 2, ...sizes });
    expect(await layoutOf(config)).toEqual({ format: "mamba-config", ...expected });
  });

  it("takes an input width, a dtype and an alignment", async () => {
    const { tensors } = await layoutOf(ORIGINAL, { inputDim: 3, dtype: "bf16", align: 256 });
    expect(tensors.slice(0, 2)).toMatchObject([
      { name: "input_proj_w", shape: [3, 40], offset: 0, bytes: 240 },
      { name: "input_proj_b", offset: 256, paddingBytes: 16 },
    ]);
  });

  it("warns where its two spellings differ, or it moves a bias", async () => {
    const { warnings, tensors } = await layoutOf({ ...TRANSFORMERS, d_model: 8, use_bias: true });
    expect(tensors[1].shape).toEqual([40]);
    expect(warnings.map(({ message }) => message).join()).toMatch(/hidden_size is 40, but d_model is 8.*bias/);
  });

  it.each([
    [
      { expand: 3, intermediate_size: 50 },
      { dInner: 50 },
      "intermediate_size is 50, but expand is 3, which makes it 120.",
    ],
    [{ ssm_cfg: { expand: 3 }, intermediate_size: 50 }, { dInner: 50 }, "but ssm_cfg.expand is 3"],
    [{ expand: 3, ssm_cfg: { expand: 4 } }, { expand: 3 }, "expand is 3, but ssm_cfg.expand is 4."],
    [{ d_inner: 160 }, {}, "d_inner is 160, but neither library reads it. 80 is used."],
    [{ d_state: 5, ssm_cfg: { d_state: 9 } }, { dState: 9 }, "ssm_cfg.d_state is 9, but d_state is 5."],
  ])("warns that %j contradicts itself", async (config, sizes, warning) => {
    expect(await layoutOf({ ...TRANSFORMERS, ...config })).toEqual({
      ...layoutMamba({ dModel: 40, layers: 2, ...sizes }),
      format: "mamba-config",
      warnings: [{ message: expect.stringContaining(warning) }],
    });
  });

  const text = JSON.stringify({ ...ORIGINAL, _name_or_path: "C:\\modèles\\NaN" }, null, 2);
  it.each([
    ["a byte-order mark", Buffer.from(`\ufeff${text}`)],
    ["CRLF and blank lines", Buffer.from(`\r\n\r\n${text.replaceAll("\n", "\r\n")}\r\n\r\n`)],
    ["UTF-16", Buffer.from(`\ufeff${text}`, "utf16le")],
    ["big-endian UTF-16", Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
    ["UTF-16 with no mark", Buffer.from(text, "utf16le")],
    ["big-endian UTF-16 with no mark", Buffer.from(text, "utf16le").swap16()],
    ["gzip", gzipSync(text)],
    ["Python's Infinity and NaN", Buffer.from(text.replace("{", '{"limit": [-Infinity, Infinity, NaN],'))],
    ["a key __proto__", Buffer.from(text.replace("{", '{"__proto__": {"state_size": 1, "weight_map": {}},'))],
  ])("reads the same with %s", async (_name, file) => {
    expect(await layoutCheckpoint(file)).toEqual(await layoutOf(ORIGINAL));
  });

  it.each([
    [{ ...TRANSFORMERS, model_type: "mamba2" }, /for Mamba2 \(model_type is "mamba2"\), which has other tensors/],
    [{ ...ORIGINAL, ssm_cfg: { layer: "Mamba2" } }, /for Mamba2 \(ssm_cfg.layer/],
    [{ ...ORIGINAL, architectures: ["Mamba2ForCausalLM"] }, /for Mamba2/],
    [{ ...TRANSFORMERS, model_type: "llama" }, /not for a plain Mamba: model_type is "llama"/],
    [{ ...ORIGINAL, n_head: 12 }, /it has n_head/],
    [{ ...ORIGINAL, attn_layer_idx: [1] }, /attention layers/],
    [{ ...ORIGINAL, d_intermediate: 64 }, /an MLP/],
    [{ d_model: 40 }, /no n_layer or num_hidden_layers/],
    [{ ...ORIGINAL, d_model: "40" }, /d_model must be a whole number .* not "40"/],
    [{ ...ORIGINAL, ssm_cfg: { d_state: 0 } }, /ssm_cfg.d_state must be a whole number from 1/],
    [{ ...ORIGINAL, d_model: 2 ** 31 }, /overflows/],
    [[ORIGINAL], /not one object/],
  ])("%j is refused", async (config, cause) => {
    await expect(layoutOf(config)).rejects.toThrow(cause);
  });
});
