import fc from "fast-check";
import { describe, it } from "vitest";
import { Registry } from "../../src/index.js";
import { seeded } from "./boundaries.js";
import { registryProperties } from "./registry-properties.js";

describe("Registry", () => {
  it.each(Object.entries(registryProperties))("%s", (_name, property) => fc.assert(property(Registry), seeded(400)));
});
