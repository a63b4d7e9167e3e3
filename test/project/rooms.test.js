import { expect, test } from "vitest";
import { circlesIn } from "../../scripts/rooms/circles.js";
import { violationsIn } from "../../scripts/rooms/rules.js";

test.for([
  ["src/core/a.ts", `import { readFileSync } from "node:fs";`],
  ["src/core/a.ts", `import "fs";`],
  ["src/core/plan/a.ts", `export * from "../../formats/index.js";`],
  ["src/core/a.ts", `const late = await import("../native-executor/index.js");`],
  ["src/formats/a.ts", `import type { A } from "../testing/index.js";`],
  ["src/testing/a.ts", `import { runPlan } from "memtwin";`],
  ["src/native-executor/a.ts", `import "../cli/exit.js";`],
  ["src/core/a.ts", `import type { Device } from "../device/device.js";`],
  ["src/core/a.ts", `import "../pytorch/snapshot.js";`],
  ["src/core/a.ts", `export * as device from "../device/index.js";`],
  ["src/device/a.ts", `import "node:fs";`],
  ["src/device/a.ts", `import "../pytorch/snapshot.js";`],
  ["src/device/a.ts", `import "../index.js";`],
  ["src/pytorch/a.ts", `import "node:fs";`],
  ["src/pytorch/a.ts", `import "../device/device.js";`],
  ["src/pytorch/a.ts", `import "../formats/index.js";`],
  ["src/index.ts", `import "node:fs";`],
  ["src/index.ts", `export * from "./native-executor/index.js";`],
  ["src/device/a.ts", `import "../core/simulator/state.js";`],
  ["src/elsewhere/a.ts", ``],
  ["assembly/a.ts", `import "fast-check";`],
  ["web/a.tsx", `import { openGpu } from "memtwin/native";`],
  ["web/a.tsx", `import "../src/core/plan/reader.js";`],
  ["bench/a.js", `import "../dist/core/plan/reader.js";`],
])("%s may not have: %s", ([file, text]) => {
  expect(violationsIn(file, text)).toHaveLength(1);
});

test.for([
  ["src/core/plan/a.ts", `import "../support/text.js"; // import "node:fs";`],
  ["src/device/a.ts", `import "../core/support/text.js"; import "./memory/buffer.js";`],
  ["src/pytorch/a.ts", `import "../core/support/text.js"; import "./model/cache.js";`],
  ["src/index.ts", `import "./core/a.js"; export * from "./device/index.js"; import "./pytorch/a.js";`],
  ["src/cli/a.ts", `import "node:fs"; import "../native-executor/index.js";`],
  ["web/a.tsx", `import "memtwin/formats"; import "./b.js";`],
])("%s may have: %s", ([file, text]) => {
  expect(violationsIn(file, text)).toEqual([]);
});

const circlesOf = (texts) => circlesIn(new Map(Object.entries(texts)));

test.for([
  `import { a } from "./a.js";`,
  `import type { A } from "./a.js";`,
  `import { type A } from "./a.js";`,
  `export { a } from "./a.js";`,
  `export type { A } from "./a.js";`,
  `export * from "./a.js";`,
  `export * as a from "./a.js";`,
  `export type * from "./a.js";`,
  `export type * as A from "./a.js";`,
  `const late = await import("./a.js");`,
  `type A = import("./a.js").A;`,
])("a circle is closed by: %s", (text) => {
  expect(circlesOf({ "src/core/a.ts": `import "./b.js";`, "src/core/b.ts": text })).toEqual([
    "These files import each other in a circle:\n" +
      "  src/core/a.ts imports src/core/b.ts\n" +
      "  src/core/b.ts imports src/core/a.ts",
  ]);
});

test.for([
  { "assembly/a.ts": `import "./b/c";`, "assembly/b/c.ts": `import "../a";` },
  { "web/a.tsx": `import "./b.js";`, "web/b.ts": `import "./a.js";` },
  { "bench/a.js": `import "./b.mjs";`, "bench/b.mjs": `import "./a.js";` },
  { "examples/a.js": `import "./a.js";` },
])("a circle is found in %j", (texts) => {
  expect(circlesOf(texts)).toHaveLength(1);
});

test("each circle is named once, without the files that only lead into it or out of it", () => {
  const circles = circlesOf({
    "a.ts": `import "./b.js";`,
    "b.ts": `import "./c.js";`,
    "c.ts": `import "./d.js"; import "./e.js";`,
    "d.ts": `import "./b.js";`,
    "e.ts": `import "./f.js";`,
    "f.ts": `import "./e.js"; import "./g.js";`,
    "g.ts": ``,
  });
  expect(circles.map((text) => text.match(/\w\.ts(?= imports)/g))).toEqual([
    ["b.ts", "c.ts", "d.ts"],
    ["e.ts", "f.ts"],
  ]);
});

test("two paths to one file are no circle, and neither is a package or a comment", () => {
  const texts = {
    "a.ts": `import "./b.js"; import "./c.js";`,
    "b.ts": `import "./c.js";`,
    "c.ts": `import "a"; import "./generated.js"; // import "./a.js";`,
  };
  expect(circlesOf(texts)).toEqual([]);
});
