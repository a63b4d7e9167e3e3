import { readFileSync } from "node:fs";
import { deflateSync } from "node:zlib";
import { Text } from "@codemirror/state";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fromFragment, toFragment } from "../../web/plans/share-link.js";
import { seeded } from "../property/boundaries.js";

const VERSION_1 = readFileSync(new URL("../fixtures/links/version-1.txt", import.meta.url), "utf8").trim();
const linkOf = (json) => `#plan=1.${deflateSync(json).toString("base64url")}`;

describe("a playground link", () => {
  it("of version 1 keeps its meaning", async () => {
    expect(await fromFragment(VERSION_1)).toEqual({
      text: '{"memtwin":1}\n{"op":"alloc","id":"größe","bytes":1000}\n{"op":"alloc","id":"b","bytes":1000}\n',
      leaks: true,
      capacity: "1KiB",
    });
  });

  it("carries any text, in characters that no address escapes", async () => {
    const plans = fc.record({ text: fc.string({ unit: "binary" }), leaks: fc.boolean(), capacity: fc.string() });
    const property = fc.asyncProperty(plans, async (plan) => {
      const fragment = await toFragment(Text.of(plan.text.split("\n")), plan);
      expect(fragment).toMatch(/^#plan=1\.[\w-]+$/);
      expect(await fromFragment(fragment)).toEqual(plan);
    });
    await fc.assert(property, seeded(100));
  });

  it("is refused wherever it is cut off", async () => {
    for (let length = "#plan=".length; length < VERSION_1.length; length++) {
      await expect(fromFragment(VERSION_1.slice(0, length))).rejects.toThrow("cut off or damaged");
    }
  });

  it.each([
    ["is of a newer version", "#plan=2.anything", "version 2, and this page reads up to version 1"],
    ["holds no plan", linkOf('{"text":1}'), "cut off or damaged"],
    ["unpacks to too much", linkOf(Buffer.alloc(65 * 2 ** 20)), "limit of 64 MiB"],
  ])("is refused if it %s", (_, fragment, message) => expect(fromFragment(fragment)).rejects.toThrow(message));
});
