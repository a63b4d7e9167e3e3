// Seeded damage to sound files: the reader must give a layout that holds together, or a clear error.
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, it } from "vitest";
import { InputError } from "../../../src/index.js";
import { layoutCheckpoint } from "../../../src/formats/index.js";
import { seeded } from "../../property/boundaries.js";
import {
  GGUF_VALUE,
  ggufFile,
  jsonFile,
  safetensorsFile,
  weightsFile,
  weightsFolder,
} from "../../support/checkpoints.js";

const RUNS = Number(process.env.FUZZ_RUNS ?? 2000);
const shards = weightsFolder("mamba-tiny-sharded");
const mixed = weightsFile("mixed.safetensors");
const config = weightsFile("mamba-tiny/config.json");
const index = shards["model.safetensors.index.json"];
const oldGguf = ggufFile({
  version: 1,
  bigEndian: true,
  metadata: [
    ["general.alignment", GGUF_VALUE.u32, 32],
    ["nested", GGUF_VALUE.array, [GGUF_VALUE.array, [[GGUF_VALUE.string, ["a", "b"]]]]],
  ],
  tensors: [{ name: "a", shape: [32, 1], type: 8 }],
  dataBytes: 64,
});

/** Gives whether the file was accepted. */
async function isAccepted(file) {
  let layout;
  try {
    layout = await layoutCheckpoint(file, { open: (name) => (Object.hasOwn(shards, name) ? shards[name] : undefined) });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    expect(error.message).toMatch(/^\P{Cc}{10,1000}$/u);
    return false;
  }
  let end = 0;
  for (const { offset, bytes, fileOffset = 0, shard } of layout.tensors) {
    if (offset !== end || !Number.isSafeInteger(bytes) || bytes < 0) throw new Error("The layout does not tile.");
    const isInGivenFile = layout.format !== "mamba-config" && !shard && file[0] !== 0x1f;
    if (isInGivenFile && fileOffset + bytes > file.length) throw new Error("A tensor lies outside its file.");
    end += bytes;
  }
  expect(layout.totalBytes).toBe(end);
  return true;
}

async function fuzz(files) {
  const outcomes = new Set();
  const property = fc.asyncProperty(files, async (file) => void outcomes.add(await isAccepted(file)));
  await fc.assert(property, seeded(RUNS));
  expect(outcomes).toEqual(new Set([true, false]));
}

const bytes = fc.oneof(
  fc.uint8Array({ maxLength: 4 }),
  fc
    .constantFrom("00", "01", "09", "1b", "7f", "80", "ffffffff", "ffffffffffffffff")
    .map((hex) => Buffer.from(hex, "hex")),
  fc.constantFrom(...'{}[]",:\\-9e.', "1e999", "NaN", "null", "\\u001b").map((text) => Buffer.from(text)),
);
const edit = fc.record({
  place: fc.noBias(fc.nat()),
  bytes,
  removed: fc.option(fc.constantFrom(0, 1, 8, Infinity), { freq: 2 }),
});

/** With no `removed`, an edit overwrites bytes, which keeps the later lengths and offsets in place. */
function applyEdit(file, { place, bytes, removed }) {
  const at = place % (file.length + 1);
  return Buffer.concat([file.subarray(0, at), bytes, file.subarray(at + (removed ?? bytes.length))]);
}

it.each([
  ["safetensors", mixed],
  ["gzipped safetensors", gzipSync(mixed)],
  ["GGUF", weightsFile("quantised.gguf")],
  ["big-endian GGUF 1", oldGguf],
  ["an index", index],
  ["a config", config],
  ["a UTF-16 config", Buffer.from(`\ufeff${config}`, "utf16le")],
])("%s, with bytes changed", (_name, sound) => {
  return fuzz(fc.array(edit, { minLength: 1, maxLength: 3 }).map((edits) => edits.reduce(applyEdit, sound)));
});

const oddValue = fc.oneof(
  fc.constantFrom(
    undefined,
    null,
    -1,
    0,
    0.5,
    2 ** 31,
    2 ** 53,
    1e308,
    "",
    "auto",
    "__proto__",
    "\u001b[2J",
    [],
    [[]],
    {},
  ),
  fc.constant({ toString: 0, valueOf: 0 }),
  fc.jsonValue({ maxDepth: 2 }),
);

/** A copy of `value` in which the path leads to `replacement`. Each step is the n-th key, modulo the count. */
function replaced(value, [step, ...rest], replacement) {
  const keys = typeof value === "object" && value !== null ? Object.keys(value) : [];
  if (step === undefined || keys.length === 0) return replacement;
  const key = keys[step % keys.length];
  return Object.assign(structuredClone(value), { [key]: replaced(value[key], rest, replacement) });
}

it.each([
  ["a safetensors header", mixed.subarray(8, -153), (header) => safetensorsFile(header, 153)],
  ["an index", index, jsonFile],
  ["a config", config, jsonFile],
  ["an original config", '{"d_model":8,"n_layer":1,"ssm_cfg":{"layer":"Mamba1","expand":2,"dt_rank":1}}', jsonFile],
])("%s, with one value changed", (_name, text, write) => {
  const path = fc.array(fc.noBias(fc.nat(99)), { minLength: 1, maxLength: 3 });
  return fuzz(fc.tuple(path, oddValue).map(([steps, value]) => write(replaced(JSON.parse(text), steps, value))));
});
