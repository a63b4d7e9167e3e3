import { describe } from "vitest";
import { simulate } from "../../src/index.js";
import { deviceSuite } from "./suite/index.js";

describe.each(["h100", "integrated"])("on the simulator as %s", (profile) =>
  deviceSuite({
    openDevice: (options) => simulate({ profile, ...options }),
    computes: true,
    foreignMemory: () => 0x7f00_0000_0000n,
    // The simulator looks only for the signature and for each kernel's section.
    cubinOf: (_, name) => Buffer.from(`\x7fELF\0.text.${name}\0`),
  }),
);
