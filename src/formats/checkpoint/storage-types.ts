import type { StorageType } from "../../core/layout/layout.js";

type Row = readonly [name: string, blockBytes: number, blockElements?: number];

/** By the dtype names in a header. memtwin's name for each is the same in lower case, with no underscore. */
const SAFETENSORS_SIZES: [names: string[], blockBytes: number, blockElements?: number][] = [
  [["F4"], 1, 2],
  [["F6_E2M3", "F6_E3M2"], 3, 4],
  [["BOOL", "U8", "I8", "F8_E5M2", "F8_E4M3", "F8_E8M0", "F8_E4M3FNUZ", "F8_E5M2FNUZ"], 1],
  [["I16", "U16", "F16", "BF16"], 2],
  [["I32", "U32", "F32"], 4],
  [["C64", "F64", "I64", "U64"], 8],
];
const SAFETENSORS_TYPES = new Map<unknown, Row>();
for (const [names, ...size] of SAFETENSORS_SIZES) {
  for (const name of names) SAFETENSORS_TYPES.set(name, [name.toLowerCase().replace("_", ""), ...size]);
}

/** By the number of ggml's `ggml_type`. The missing numbers were withdrawn. */
const GGUF_TYPES: Record<number, Row> = {
  0: ["f32", 4],
  1: ["f16", 2],
  2: ["q4_0", 18, 32],
  3: ["q4_1", 20, 32],
  6: ["q5_0", 22, 32],
  7: ["q5_1", 24, 32],
  8: ["q8_0", 34, 32],
  // As ggml lays it out. The table of the Python package gguf says 40.
  9: ["q8_1", 36, 32],
  10: ["q2_k", 84, 256],
  11: ["q3_k", 110, 256],
  12: ["q4_k", 144, 256],
  13: ["q5_k", 176, 256],
  14: ["q6_k", 210, 256],
  15: ["q8_k", 292, 256],
  16: ["iq2_xxs", 66, 256],
  17: ["iq2_xs", 74, 256],
  18: ["iq3_xxs", 98, 256],
  19: ["iq1_s", 50, 256],
  20: ["iq4_nl", 18, 32],
  21: ["iq3_s", 110, 256],
  22: ["iq2_s", 82, 256],
  23: ["iq4_xs", 136, 256],
  24: ["i8", 1],
  25: ["i16", 2],
  26: ["i32", 4],
  27: ["i64", 8],
  28: ["f64", 8],
  29: ["iq1_m", 56, 256],
  30: ["bf16", 2],
  34: ["tq1_0", 54, 256],
  35: ["tq2_0", 66, 256],
  39: ["mxfp4", 17, 32],
  40: ["nvfp4", 36, 64],
  41: ["q1_0", 18, 128],
  42: ["q2_0", 18, 64],
};

/** Blocks are packed end to end, so a kernel can rely only on an alignment that divides the block's size. */
function toStorage([name, blockBytes, blockElements = 1]: Row): StorageType {
  const alignBytes = blockElements === 1 ? blockBytes : Math.min(4, blockBytes & -blockBytes);
  return { name, blockElements, blockBytes, alignBytes };
}

export function safetensorsType(name: unknown): StorageType | undefined {
  const row = SAFETENSORS_TYPES.get(name);
  return row && toStorage(row);
}

export function ggufType(code: number): StorageType | undefined {
  return code in GGUF_TYPES ? toStorage(GGUF_TYPES[code]) : undefined;
}

/** Whether a type holds floats, quantised or not. Casting a model changes only those tensors. */
export function holdsRealNumbers({ name }: StorageType): boolean {
  return !/^(?:bool|[iuc]\d+)$/.test(name);
}
