import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { layoutMamba, layoutTensors, mambaTensors } from "../../src/index.js";
import { seeded } from "../property/boundaries.js";
import { layoutProperties } from "../property/layout-properties.js";

const [PLACES, TILES, WARNS, MAMBA] = Object.values(layoutProperties);

const before = (spoil) => ({ layoutTensors: (specs, options) => layoutTensors(spoil(specs), options) });
const after = (spoil) => ({
  layoutTensors(specs, options) {
    const layout = layoutTensors(specs, options);
    return { ...layout, ...spoil(layout) };
  },
});

const BUGS = [
  [
    "offsets that wrap round at 2^32",
    PLACES,
    after(({ tensors }) => ({ tensors: tensors.map((each) => ({ ...each, offset: each.offset >>> 0 })) })),
  ],
  [
    "a scalar taken for an empty tensor",
    PLACES,
    before((specs) => specs.map((each) => (each.shape.length > 0 ? each : { ...each, shape: [0] }))),
  ],
  [
    "tensors kept in an object, which loses __proto__ and reorders numbers",
    PLACES,
    before((specs) => Object.values(specs.reduce((all, each) => Object.assign(all, { [each.name]: each }), {}))),
  ],
  [
    "a size past 2^53 that passes with no error",
    PLACES,
    {
      layoutTensors(specs, options) {
        try {
          return layoutTensors(specs, options);
        } catch {
          return layoutTensors([], options);
        }
      },
    },
  ],
  [
    "a total that leaves the padding out",
    TILES,
    after(({ totalBytes, paddingBytes }) => ({ totalBytes: totalBytes - paddingBytes })),
  ],
  [
    "a whole alignment of padding where none is needed",
    TILES,
    after(({ tensors, align }) => ({
      tensors: tensors.map((each) => ({ ...each, paddingBytes: align > 1 ? each.paddingBytes || align : 0 })),
    })),
  ],
  [
    "a boundary check that stops at 4 bytes",
    WARNS,
    after(({ tensors, warnings }) => ({
      warnings: warnings.filter(({ tensor }) => tensors.find(({ name }) => name === tensor).offset % 4),
    })),
  ],
  [
    "Mamba's dtRank rounded down",
    MAMBA,
    { layoutMamba: (config, options) => layoutMamba({ dtRank: config.dModel >> 4 || 1, ...config }, options) },
  ],
  [
    "Mamba's x_proj_w with room for B but not C",
    MAMBA,
    {
      layoutMamba(config, options) {
        const narrowed = ({ name, shape }) => ({
          name,
          shape: name.endsWith("x_proj_w") ? [shape[0], shape[1] - (config.dState ?? 16)] : shape,
        });
        return layoutTensors(mambaTensors(config).map(narrowed), options);
      },
    },
  ],
];

describe("the layout's properties", () => {
  it.each(BUGS)("catch %s", (_name, property, spoiled) => {
    const { errorInstance } = fc.check(property(spoiled), { ...seeded(1000), endOnFailure: true });
    expect(errorInstance?.name).toBe("AssertionError");
  });
});
