import { checkOptions, count, InputError, LimitError, requireWhole } from "../support/index.js";
import { arithmetic, OVERFLOW } from "./arithmetic.js";
import { type Layout, type LayoutOptions, layoutTensors, type TensorSpec } from "./layout.js";

/** The largest published Mamba has 64. */
const MAX_MAMBA_LAYERS = 10_000;

export interface MambaConfig {
  dModel: number;
  layers: number;
  /** The width of the input. The default is `dModel`. */
  inputDim?: number;
  /** The default is 2. */
  expand?: number;
  /** The default is `expand * dModel`. */
  dInner?: number;
  /** The default is `ceil(dModel / 16)`. */
  dtRank?: number;
  /** The default is 16. */
  dState?: number;
  /** The default is 4. */
  dConv?: number;
}

const SIZES: (keyof MambaConfig)[] = ["dModel", "layers", "inputDim", "expand", "dInner", "dtRank", "dState", "dConv"];

function derived(what: string, size: number): number {
  if (size === OVERFLOW) throw new InputError(`Mamba's ${what} overflows the largest size, 2^53 - 1.`);
  return size;
}

/** The Mamba backbone's tensors, in order. Those of layer 0 are named `layers.0.norm_weight` and so on. */
export function mambaTensors(config: MambaConfig): TensorSpec[] {
  checkOptions("Mamba", config ?? null, SIZES);
  const { add, multiply, divideRoundingUp } = arithmetic();
  const { dModel, layers, inputDim = dModel, expand = 2, dState = 16, dConv = 4 } = config;
  for (const [name, size] of Object.entries({ dModel, expand, dState, dConv }))
    requireWhole(`Mamba's ${name}`, size, 1);
  const { dInner = derived("dInner", multiply(expand, dModel)), dtRank = divideRoundingUp(dModel, 16) } = config;
  for (const [name, size] of Object.entries({ inputDim, dInner, dtRank })) requireWhole(`Mamba's ${name}`, size, 1);
  requireWhole("Mamba's layers", layers);
  if (layers > MAX_MAMBA_LAYERS) {
    throw new LimitError(`${count(layers, "layer")} are over the limit of ${count(MAX_MAMBA_LAYERS, "layer")}.`);
  }

  const layerShapes = Object.entries({
    norm_weight: [dModel],
    in_proj_w: [dModel, derived("2 * dInner", multiply(2, dInner))],
    conv1d_weight: [dInner, dConv],
    conv1d_bias: [dInner],
    x_proj_w: [dInner, derived("dtRank + 2 * dState", add(dtRank, multiply(2, dState)))],
    dt_proj_w: [dtRank, dInner],
    dt_proj_b: [dInner],
    a_log: [dInner, dState],
    d_param: [dInner],
    out_proj_w: [dInner, dModel],
  });
  const tensors: TensorSpec[] = [
    { name: "input_proj_w", shape: [inputDim, dModel] },
    { name: "input_proj_b", shape: [dModel] },
  ];
  for (let layer = 0; layer < layers; layer++) {
    for (const [name, shape] of layerShapes) tensors.push({ name: `layers.${layer}.${name}`, shape: [...shape] });
  }
  tensors.push({ name: "norm_f_weight", shape: [dModel] });
  return tensors;
}

export function layoutMamba(config: MambaConfig, options?: LayoutOptions): Layout {
  return layoutTensors(mambaTensors(config), options);
}
