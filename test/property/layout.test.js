import fc from "fast-check";
import { describe, it } from "vitest";
import { layoutMamba, layoutTensors } from "../../src/index.js";
import { seeded } from "./boundaries.js";
import { layoutProperties } from "./layout-properties.js";

describe("a layout", () => {
  it.each(Object.entries(layoutProperties))("%s", (_name, property) => {
    fc.assert(property({ layoutTensors, layoutMamba }), seeded(1000));
  });
});
