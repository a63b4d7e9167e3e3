import type { LayoutWarning } from "../../core/layout/layout.js";
import type { MambaConfig } from "../../core/layout/mamba.js";
import { describeValue, InputError, requireWhole } from "../../core/support/index.js";
import { isJsonObject, type JsonObject } from "./json.js";

/** FalconMamba adds only norms that have no weights. */
const MAMBA_TYPES: unknown[] = ["mamba", "falcon_mamba"];
const USE_THE_WEIGHTS = "Give the model's safetensors or GGUF file instead.";

function refuseOtherModels(config: JsonObject, ssm: JsonObject): void {
  const architectures: unknown[] = Array.isArray(config.architectures) ? config.architectures : [];
  const mamba2Sign =
    (config.model_type === "mamba2" && 'model_type is "mamba2"') ||
    (ssm.layer === "Mamba2" && 'ssm_cfg.layer is "Mamba2"') ||
    (architectures.some((name) => typeof name === "string" && name.startsWith("Mamba2")) && "architectures names it");
  if (mamba2Sign) {
    throw new InputError(
      `This config is for Mamba2 (${mamba2Sign}), which has other tensors than Mamba: no x_proj or dt_proj, and a ` +
        `wider in_proj. The Mamba layout would be wrong for it. ${USE_THE_WEIGHTS}`,
    );
  }
  const attentionKey = ["num_attention_heads", "n_head", "n_heads", "num_heads"].find((key) => config[key] != null);
  const otherSign =
    (config.model_type != null &&
      !MAMBA_TYPES.includes(config.model_type) &&
      `model_type is ${describeValue(config.model_type)}`) ||
    (ssm.layer != null && ssm.layer !== "Mamba1" && `ssm_cfg.layer is ${describeValue(ssm.layer)}`) ||
    (config.model_type == null && attentionKey && `it has ${attentionKey}`) ||
    (Array.isArray(config.attn_layer_idx) &&
      config.attn_layer_idx.length > 0 &&
      "attn_layer_idx adds attention layers") ||
    (typeof config.d_intermediate === "number" &&
      config.d_intermediate > 0 &&
      "d_intermediate adds an MLP to each layer");
  if (otherSign) throw new InputError(`This config is not for a plain Mamba: ${otherSign}. ${USE_THE_WEIGHTS}`);
}

/** Reads a Mamba `config.json` with the key names of Transformers, of the original mamba_ssm library, or a mix. */
export function readMambaConfig(config: JsonObject): { config: MambaConfig; warnings: LayoutWarning[] } {
  const ssm = config.ssm_cfg ?? {};
  if (!isJsonObject(ssm)) throw new InputError(`ssm_cfg must be an object, not ${describeValue(ssm)}.`);
  refuseOtherModels(config, ssm);
  const warnings: LayoutWarning[] = [];

  const disagree = (usedKey: string, used: unknown, otherKey: string, other: unknown): void => {
    warnings.push({
      message: `${usedKey} is ${describeValue(used)}, but ${otherKey} is ${describeValue(other)}. The first is used.`,
    });
  };
  const lookUp = (key: string): unknown => {
    // Ports and hand-written configs often put these sizes at the top level instead of inside ssm_cfg.
    const inner = key.replace(/^ssm_cfg\./, "");
    const value = inner === key ? config[key] : (ssm[inner] ?? config[inner]);
    if (inner !== key && config[inner] != null && config[inner] !== value && inner !== "expand")
      disagree(key, value, inner, config[inner]);
    return value === "auto" && key.endsWith("rank") ? undefined : (value ?? undefined);
  };
  /** Transformers' spelling wins, as it does when that library loads a file with both. */
  const pick = (transformersKey: string, originalKey: string): [key: string, value: unknown] => {
    const [value, original] = [lookUp(transformersKey), lookUp(originalKey)];
    if (value === undefined) return [originalKey, original];
    if (original !== undefined && original !== value) disagree(transformersKey, value, originalKey, original);
    return [transformersKey, value];
  };
  const size = (transformersKey: string, originalKey = transformersKey): number | undefined => {
    const [key, value] = pick(transformersKey, originalKey);
    if (value !== undefined) requireWhole(key, value, 1);
    return value;
  };

  const dModel = size("hidden_size", "d_model");
  const layers = size("num_hidden_layers", "n_layer");
  if (dModel === undefined || layers === undefined) {
    const missing = dModel === undefined ? "d_model or hidden_size" : "n_layer or num_hidden_layers";
    throw new InputError(
      `This JSON is not a Mamba config, as it has no ${missing}; nor a safetensors index, as it has no weight_map.`,
    );
  }

  let dInner = size("intermediate_size");
  const [expandKey, expand] = pick("expand", "ssm_cfg.expand");
  // Both libraries take int(expand * d_model), so 1.5 is allowed.
  const expanded = typeof expand === "number" ? Math.floor(expand * dModel) : undefined;
  if (dInner === undefined) {
    if (expand !== undefined && expanded === undefined)
      throw new InputError(`${expandKey} must be a number, not ${describeValue(expand)}.`);
    dInner = expanded ?? 2 * dModel;
    requireWhole(`${expandKey} times the model's width`, dInner, 1);
  } else if (expanded !== undefined && expanded !== dInner) {
    const message = `intermediate_size is ${dInner}, but ${expandKey} is ${expand}, which makes it ${expanded}. The first is used.`;
    warnings.push({ message });
  }
  if (config.d_inner != null && config.d_inner !== dInner)
    warnings.push({
      message: `d_inner is ${describeValue(config.d_inner)}, but neither library reads it. ${dInner} is used.`,
    });

  if (config.use_bias === true || ssm.bias === true || config.use_conv_bias === false || ssm.conv_bias === false) {
    warnings.push({
      message: "The config changes which layers have a bias, but the backbone layout's tensors are fixed.",
    });
  }
  const dtRank = size("time_step_rank", "ssm_cfg.dt_rank");
  const dState = size("state_size", "ssm_cfg.d_state");
  const dConv = size("conv_kernel", "ssm_cfg.d_conv");
  return { config: { dModel, layers, dInner, dtRank, dState, dConv }, warnings };
}
