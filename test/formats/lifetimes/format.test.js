import { expect, test } from "vitest";
import { formatLifetimes } from "../../../src/formats/index.js";
import { read } from "./read.js";

test("formatLifetimes names a buffer with no id, quotes a name, and ends what is never freed", () => {
  const buffers = [
    { bytes: 8, start: 0 },
    { id: 'a, "b"', bytes: 4, start: 1, end: 3 },
  ];
  expect(formatLifetimes(buffers, [0, 8])).toBe('id,lower,upper,size,offset\n0,0,4,8,0\n"a, ""b""",1,3,4,8\n');
  expect(() => formatLifetimes(buffers, [0])).toThrow("an offset for each");
});

test("the option align joins each buffer's own alignment", async () => {
  const csv = "id,lower,upper,size,alignment\na,0,1,8,3\nb,0,1,8,64\nc,0,1,8,1";
  expect((await read(csv, { align: 16 })).lifetimes.map(({ align }) => align)).toEqual([48, 64, 16]);
  await expect(read(csv, { align: 3 })).rejects.toThrow("power of two");
});
