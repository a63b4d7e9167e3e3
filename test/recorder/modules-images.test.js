import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { bestOf } from "../../dist/recorder/modules/fatbin.js";
import { readImages } from "../../dist/recorder/modules/images.js";
import { USE } from "../../dist/recorder/modules/module.js";
import { kernelsByName } from "../../dist/recorder/modules/signatures.js";
import { temporaryFolder } from "../support/cli.js";

const stored = (name) => readFileSync(new URL(`../fixtures/modules/${name}`, import.meta.url));
const kernelIn = ({ kernels }, word) => kernels.find(({ name }) => name.includes(word));
const HEAD = ".version 8.0\n.target sm_75\n.address_size 64\n";
const { reads, writes, unknown, signals, readsBeyond, writesBeyond } = USE;

/** Each entry is its kind (1 for PTX, 2 for a cubin), its architecture and its bytes. */
function fatbinOf(...entries) {
  const body = Buffer.concat(
    entries.flatMap(([kind, architecture, contents]) => {
      const header = Buffer.alloc(64);
      header.writeUInt16LE(kind, 0);
      header.writeUInt32LE(header.length, 4);
      header.writeUInt32LE(contents.length, 8);
      header.writeUInt32LE(architecture, 28);
      return [header, Buffer.from(contents)];
    }),
  );
  const head = Buffer.from("50ed55ba010010000000000000000000", "hex");
  head.writeUInt32LE(body.length, 8);
  return Buffer.concat([head, body]);
}

/** Puts a script first on the PATH, so that no real cuobjdump decides a result. */
function useCuobjdump(script) {
  const path = join(temporaryFolder(), "cuobjdump");
  writeFileSync(path, `#!/bin/sh\n${script}\n`);
  chmodSync(path, 0o755);
  vi.stubEnv("PATH", `${join(path, "..")}:${process.env.PATH}`);
}

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["zstd.fatbin", "ptx"],
  ["lz4.fatbin", "ptx"],
  ["no-ptx.fatbin", "name"],
  ["sm_75.cubin", "name"],
])("%s gives the layouts and the variables of kernels.cu", async (file, basis) => {
  useCuobjdump("exit 1");
  const module = await readImages([stored(file)]);
  const layoutOf = (word) => kernelIn(module, word).parameters.map(({ offset, bytes }) => `${bytes}@${offset}`);
  expect(module.kernels.map((kernel) => kernel.basis)).toEqual(Array(4).fill(basis));
  expect(layoutOf("scale")).toEqual(["8@0", "8@8", "1@16", "8@24"]);
  expect(layoutOf("large")).toEqual(["5000@0", "8@5000"]);
  expect(kernelIn(module, "scale").sharedBytes).toBe(256);
  expect(kernelIn(module, "gather").mostThreads).toBe(128);
  const variables = module.variables.map(({ name, bytes, isManaged, isConstant, initial }) => {
    const kind = isManaged ? "managed" : isConstant ? "constant" : "device";
    return `${name}: ${bytes} ${kind} [${[...initial].filter(Boolean)}]`;
  });
  expect(variables.sort()).toEqual([
    "both: 4 managed [5]",
    "counter: 4 device [7]",
    "table: 16 constant [1,2,3,4]",
    "zeros: 400 device []",
  ]);
});

test("takes the newest code that an H100 runs, or else the oldest", () => {
  const best = (...names) =>
    bestOf(names.map((name) => ({ name, architecture: parseInt(name), isForOneCard: name.endsWith("a") }))).name;
  expect([best("52", "80", "100"), best("90", "90a", "89"), best("120", "100")]).toEqual(["80", "90a", "100"]);
});

describe("with both PTX and a cubin", () => {
  const cubin = stored("sm_75.cubin");
  const idle = `${HEAD}.entry _Z5scalePfPKfcd(.param .u64 a, .param .u64 b, .param .u8 c, .param .f64 d) { ret; }`;
  const basisOf = async (word, ...entries) => kernelIn(await readImages([fatbinOf(...entries)]), word).basis;

  test("a kernel that the PTX lacks comes from the cubin", async () => {
    expect(await basisOf("gather", [1, 75, idle], [2, 75, cubin])).toBe("name");
  });

  test("an empty body is believed only if the PTX is as new as the cubin", async () => {
    expect(await basisOf("scale", [1, 75, idle], [2, 75, cubin])).toBe("ptx");
    expect(await basisOf("scale", [1, 52, idle], [2, 75, cubin])).toBe("name");
  });

  test("either stands in for the other, if that cannot be read", async () => {
    expect(await basisOf("scale", [1, 75, `${HEAD}.entry broken( {`], [2, 75, cubin])).toBe("name");
    expect(await basisOf("scale", [1, 75, idle], [2, 75, cubin.subarray(0, 100)])).toBe("ptx");
  });
});

test.each([
  ["_Z1kPfPKfi", [8, 8, 4], { 0: writes, 8: reads }],
  ["_Z1kIKfEvPT_S2_", [8, 8], { 0: reads, 8: reads }],
  ["_Z1kPPfPKS_PKPKf", [8, 8, 8], { 0: writes | 96, 8: reads | readsBeyond | writesBeyond, 16: reads | readsBeyond }],
  ["_Z1kPViRKd", [8, 8], { 0: writes | signals, 8: reads }],
  ["_Z1kPA4_KfPFvPiE", [8, 8], { 0: reads, 8: unknown }],
  ["_Z1k4PairIPKfPiEdPS_IS1_S1_E", [16, 8, 8], { 0: unknown, 8: unknown, 24: writes }],
  ["_ZN12_GLOBAL__N_11kEPNS_1SE", [8], { 0: writes }],
  ["_Z1kIJEEvPKfDpT_", [8], { 0: reads }],
  ["__nv_static_25__0a1b2c3d_4_a_cu_main__Z1kPKf", [8], { 0: reads }],
  ["plain", [8, 4, 12], { 0: unknown, 16: unknown }],
  ["_Z1kPf", [8, 8], { 0: unknown, 8: unknown }],
  ["_Znonsense", [8], { 0: unknown }],
])("by its name, what %s does", (name, sizes, uses) => {
  let end = 0;
  const parameters = sizes.map((bytes) => ({ offset: (end += bytes) - bytes, bytes }));
  const [{ pointers }] = kernelsByName([{ name, parameters, sharedBytes: 0 }]);
  expect(Object.fromEntries(pointers.map(({ offset, use }) => [offset, use]))).toEqual(uses);
});

describe("an image that is not understood", () => {
  const later = stored("lz4.fatbin").fill(9, 4, 5);

  test("goes to cuobjdump", async () => {
    useCuobjdump(
      `echo '${HEAD}.entry old() { ret; }' > x.1.sm_75.ptx; echo '${HEAD}.entry own() { ret; }' > x.2.sm_90.ptx`,
    );
    expect((await readImages([later])).kernels).toMatchObject([{ name: "own" }]);
  });

  test.each([
    [later, 200, /version 9.*cuobjdump failed: no luck/],
    [stored("zstd.fatbin").subarray(0, 900), 200, /the fatbin is cut short/],
    [stored("zstd.fatbin").fill(0xff, 72, 80), 200, /claims to hold/],
    [stored("lz4.fatbin").fill(1, 72, 73), 200, /its length is wrong/],
    [fatbinOf([1, 90, "packed in a new way"]), 200, /unknown form/],
    [fatbinOf([8, 90, "only for a linker"]), 209, /neither PTX nor machine code/],
    [stored("sm_75.cubin").subarray(0, 4000), 200, /list of sections is cut short/],
    [stored("sm_75.cubin").fill(62, 18, 19), 200, /no cubin/],
    [Buffer.from("hello"), 200, /neither PTX, a cubin nor a fatbin/],
    [Buffer.from(`${HEAD}.entry broken( {`), 218, /its PTX cannot be read/],
  ])("is refused with its cause: %#", async (image, status, cause) => {
    useCuobjdump("echo no luck >&2; exit 1");
    await expect(readImages([image])).rejects.toMatchObject({ status, message: expect.stringMatching(cause) });
  });
});
