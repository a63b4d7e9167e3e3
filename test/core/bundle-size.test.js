import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { runInNewContext } from "node:vm";
import { gzipSync } from "node:zlib";
import { build } from "vite";
import { expect, it } from "vitest";
import { temporaryFolder } from "../support/cli.js";

it("a browser bundle of Extents and Registry is under 100 KB gzipped, and works with nothing else", async () => {
  const root = temporaryFolder();
  const entry = join(root, "entry.js");
  writeFileSync(entry, 'export { Extents, Registry } from "memtwin";');
  const [{ output }] = await build({
    root,
    configFile: false,
    logLevel: "silent",
    resolve: { alias: { memtwin: resolve("dist/index.js") } },
    build: { write: false, lib: { entry, formats: ["iife"], name: "memtwin" } },
  });
  expect(output).toHaveLength(1);
  expect(gzipSync(output[0].code).length).toBeLessThan(100_000);

  const { Extents, Registry } = runInNewContext(`${output[0].code}; memtwin`, { atob });
  const [heap, registry] = [new Extents(64), new Registry()];
  expect(heap.offset(heap.reserve([1, 12, 48])[2])).toBe(16);
  registry.register(1n, 8n, 8n);
  expect(registry.stamp(1n, [[8n, 8n]]).isCurrent()).toBe(true);
});
