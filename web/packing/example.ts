import type { Opening } from "../shell/opening.js";

const LAYERS = 4;
const MIB = 2 ** 20;
/** What each step of a transformer's layer makes: its output, which the backward pass needs, scratch space and a weight's gradient. */
const STEPS = [
  { name: "norm", outputMib: 4, scratchMib: 0, weightMib: 0 },
  { name: "qkv", outputMib: 12, scratchMib: 0, weightMib: 6 },
  { name: "attn", outputMib: 4, scratchMib: 32, weightMib: 2 },
  { name: "up", outputMib: 16, scratchMib: 0, weightMib: 8 },
  { name: "down", outputMib: 4, scratchMib: 16, weightMib: 8 },
];

/** One forward and one backward pass of a small transformer. */
export function example(): Opening {
  const steps = Array.from({ length: LAYERS }, (_, layer) =>
    STEPS.map((step) => ({ ...step, name: `layer${layer}.${step.name}` })),
  ).flat();
  const end = 2 * steps.length + 1;
  const rows = steps.flatMap(({ name, outputMib, scratchMib, weightMib }, forward) => {
    const backward = end - 2 - forward;
    const buffers: [id: string, lower: number, upper: number, mib: number][] = [
      [name, forward, backward + 1, outputMib],
      [`${name}.tmp`, forward, forward + 1, scratchMib],
      [`${name}.grad`, backward - 1, backward + 1, outputMib],
      [`${name}.wgrad`, backward, end, weightMib],
    ];
    return buffers.filter(([, , , mib]) => mib > 0).map(([id, lower, upper, mib]) => [id, lower, upper, mib * MIB]);
  });
  const file = new File([["id,lower,upper,size", ...rows].join("\n")], "training-step.csv");
  return { kind: "workload", name: file.name, files: [file], settings: { capacity: "208MiB" } };
}
