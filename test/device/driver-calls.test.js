// Which driver calls a Device makes, and how it handles their failure. The stand-in driver counts and fails calls.
import { execFileSync } from "node:child_process";
import { afterEach, expect, test } from "vitest";
import { loadCheckpoint } from "../../src/formats/index.js";
import { countGpus, openGpu } from "../../src/native-executor/index.js";
import { weightsFile } from "../support/checkpoints.js";
import { standInEnv, useStandIn } from "../support/stand-in/index.js";
import { foreignMemory } from "./suite/foreign-memory.js";
import { closingAfterTest, expectBadInput, kindOf, launchAdd, PTX, valuesOf } from "./suite/support.js";

const driver = useStandIn();
for (const name of ["NVRTC", "CURAND", "CUBLAS"])
  process.env[`MEMTWIN_${name}_LIBRARY`] = process.env.MEMTWIN_CUDA_LIBRARY;
const open = closingAfterTest(openGpu);
afterEach(() => driver.reset());

/** The names of the driver calls that `action` makes, except those that select the context. */
function callsOf(action) {
  const before = driver.status().calls;
  action();
  const made = Object.entries(driver.status().calls).flatMap(([name, total]) =>
    Array(total - (before[name] ?? 0)).fill(name),
  );
  return made.filter((name) => name !== "cuCtxSetCurrent");
}

const releasesOf = (action) => callsOf(action).filter((name) => /Free|Unregister/.test(name));

function inChild(script, env, flags = []) {
  const code = `import { openGpu } from "memtwin/native"; const device = openGpu(); ${script}`;
  const options = { env: { ...process.env, ...standInEnv(), ...env }, encoding: "utf8" };
  return execFileSync(process.execPath, [...flags, "--input-type=module", "-e", code], options).trim();
}

test("each kind of memory is released by its own call", () => {
  const device = open();
  const buffers = [
    ...["device", "managed", "async"].map((kind) => device.empty("u8", 8, { kind })),
    ...[device.pinned("u8", 8), device.register("u8", new ArrayBuffer(8))],
    ...[false, true].map((owned) =>
      device.wrap("u8", 8, owned ? foreignMemory(8) : open().empty("u8", 8).address, { owned }),
    ),
  ];
  expect(buffers.map((buffer) => releasesOf(() => buffer.free()))).toEqual([
    ...[["cuMemFree"], ["cuMemFree"], ["cuMemFreeAsync"], ["cuMemFreeHost"], ["cuMemHostUnregister"]],
    ...[[], ["cuMemFree"]],
  ]);
  expectBadInput(() => device.wrap("u8", 8, 4096n), /cannot be wrapped/);
});

test("an empty buffer makes no call", () => {
  const device = open();
  const use = (buffer) => {
    buffer.upload([]);
    buffer.queueUpload([]);
    buffer.fill(1.5);
    buffer.download();
    buffer.clone().free();
    expect(buffer.address).toBe(0n);
    buffer.free();
  };
  const calls = callsOf(() => {
    for (const kind of ["device", "managed", "async"]) use(device.zeros("f32", 0, { kind }));
    use(device.pinned("f32", 0));
  });
  expect(calls).toEqual([]);
});

test("an arena is one call, never zeroed, and its leases make none until the last takes it along", () => {
  const device = open();
  let arena, lease;
  expect(callsOf(() => (arena = device.pinnedArena(2 ** 20)))).toEqual(["cuMemHostAlloc"]);
  expect(callsOf(() => (arena.lease(8).free(), (lease = arena.lease(8)), arena.free()))).toEqual([]);
  expect(callsOf(() => lease.write((bytes) => bytes.fill(1)))).toEqual([]);
  expect(releasesOf(() => lease.free())).toEqual(["cuMemFreeHost"]);
});

test("a loan of a lease carries no bytes, and an address needs no call", () => {
  const device = open();
  const lease = device.pinnedArena(2 ** 20).lease(2 ** 20);
  expect(lease.lend("write", ({ memory }) => memory)).toEqual({ handle: expect.any(Number), offset: 0 });
  expect(callsOf(() => lease.address)).toEqual([]);
});

test("a module is compiled and loaded once, and a kernel is looked up once", () => {
  const device = open();
  const use = () => device.loadModule({ source: PTX, fastMath: true }).kernel("add");
  expect(callsOf(use)).toEqual(
    expect.arrayContaining(["nvrtcCompileProgram", "cuModuleLoadDataEx", "cuModuleGetFunction"]),
  );
  expect(callsOf(use)).toEqual([]);
});

test("a download that the driver fails leaves its lease unreadable", () => {
  const device = open();
  const [lease, source] = [device.pinnedArena(8).lease(1), device.from("u8", [1])];
  lease.fill(5);
  driver.set({ fail: { call: "cuMemcpyAsync" } });
  expect(() => lease.copyFrom(source)).toThrow(expect.objectContaining({ name: "DriverError", call: "cuMemcpyAsync" }));
  device.synchronize();
  expect(kindOf(() => lease.download())).toBe("uninitialized-read");
});

test("memory that others have taken makes the same finding as a full simulator", () => {
  driver.set({ capacity: 2 ** 20 });
  const [device, rival] = [open(), open()];
  const hoard = rival.empty("u8", 2 ** 20);
  expect(kindOf(() => device.zeros("u8", 4096))).toBe("out-of-memory");
  hoard.free();
  expect(device.zeros("u8", 4096).download()).toHaveLength(4096);
});

test("ordinals and capabilities are the driver's, and one that it will not tell is false", () => {
  driver.set({ devices: 2, attributes: { integrated: 1, pageableAccess: 1, managed: -1, concurrentManaged: -1 } });
  const device = open({ ordinal: 1 });
  expect([countGpus(), device.ordinal]).toEqual([2, 1]);
  expect(device.capabilities).toEqual({
    integrated: true,
    pageableAccess: true,
    managed: false,
    concurrentManaged: false,
  });
  expectBadInput(() => device.zeros("u8", 1, { kind: "managed" }), /no managed memory/);
  expect(() => open({ ordinal: 2 })).toThrow(/GPU 2 was asked for/);
  expect(valuesOf(device.inPlace("u8", Uint8Array.of(4)).toDevice())).toEqual([4]);
});

test("whichever call fails, the error is the driver's and closing releases everything", async () => {
  const checkpoint = weightsFile("mixed.safetensors");
  async function program(device) {
    const stream = device.newStream();
    const buffer = device.cacheUploads(() => device.from("f32", [1, 2]));
    const pinned = buffer.toPinned();
    buffer.queueUpload([3, 4], { stream });
    await buffer.downloadAsync({ stream });
    device.capture(() => launchAdd(device, pinned, buffer, 1)).launch();
    device.blas.gemm({ a: buffer, b: device.random.normal("f32", 1), c: pinned, m: 2, n: 1, k: 1 });
    device.register("u8", new ArrayBuffer(4)).free();
    (await loadCheckpoint(device, checkpoint)).free();
  }
  let nth = 0;
  for (let isPastTheEnd = false; !isPastTheEnd;) {
    const device = openGpu();
    driver.set({ fail: { nth: ++nth } });
    await program(device).catch((error) => expect(error.message, error.stack).toMatch(/\bcu\w+ failed with /));
    isPastTheEnd = driver.status().failurePending;
    device.close();
    driver.reset();
    expect(
      Object.entries(driver.status().live).filter(([, count]) => count > 0),
      `call ${nth}`,
    ).toEqual([]);
  }
  expect(nth).toBeGreaterThan(100);
});

test.each([
  ["NVRTC", `device.loadModule({ source: "x" })`],
  ["cuRAND", `device.random.uniform("f32", 2)`],
  ["cuBLAS", "device.blas.handle"],
])("%s is opened when first used, and is named if it is missing", (library, use) => {
  const script = `try { ${use} } catch (error) { console.log(error.name, error.message.split(" ")[0], device.close()) }`;
  const output = inChild(script, { [`MEMTWIN_${library.toUpperCase()}_LIBRARY`]: "no-such-library.so" });
  expect(output).toBe(`MissingLibraryError ${library} []`);
});

test("a registered array is kept alive until it is unregistered", () => {
  const script = `
    const watched = new WeakRef(new ArrayBuffer(4096));
    const buffer = device.register("u8", watched.deref());
    const isAlive = async () => (await new Promise(setImmediate), gc(), watched.deref() !== undefined);
    const before = await isAlive();
    buffer.free();
    console.log(before, await isAlive());`;
  expect(inChild(script, {}, ["--expose-gc"])).toBe("true false");
});

test.each([0, 250])(
  "a wait that fails reaches its catch once, though nothing awaits it (holdWaits %i)",
  async (holdWaits) => {
    const device = open({ holdWaits });
    driver.set({ fail: { call: "cuEventSynchronize" } });
    const heard = [];
    const caught = device.stream.whenDone().catch((error) => heard.push(error.name));
    await expect.poll(() => heard).toEqual(["DriverError"]);
    expect([await caught, heard]).toEqual([1, ["DriverError"]]);
  },
);
