import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { loadAddon } from "../../src/native-executor/addon/load.js";
import { Transfers } from "../../src/native-executor/transfer/transfers.js";
import { firstDifference, randomBytes } from "../support/float-samples.js";
import { useContext } from "../support/native-context.js";
import { useStandIn } from "../support/stand-in/index.js";
import { SMALL_RING, transferBehaviour } from "../support/transfer-behaviour.js";

const standIn = useStandIn();
const addon = loadAddon();

beforeEach(() => standIn.reset());
afterEach(() => expect(standIn.status().live).toMatchObject({ contexts: 0, allocations: 0, events: 0 }));

describe("as on a GPU", () => transferBehaviour(addon));

// Copies that run late expose a chunk that is refilled too soon. Copies that run at once expose one sent too soon.
describe("with copies that run at once", () => {
  beforeEach(() => standIn.set({ eager: true }));
  const gpu = useContext(addon);

  test("no chunk leaves before it is full, or is overwritten before it is drained", () => {
    const transfers = new Transfers(gpu.context, SMALL_RING);
    const bytes = randomBytes(2 ** 22, 2);
    const memory = addon.allocate(gpu.stream, "device", bytes.length);
    const back = new Uint8Array(bytes.length);
    transfers.upload(gpu.stream, memory, 0, bytes);
    transfers.download(gpu.stream, memory, 0, back);
    expect(firstDifference(back, bytes)).toBe(-1);
  });
});

describe("seen from the driver's side", () => {
  const gpu = useContext(addon);

  test("a small transfer is one copy, and the ring is allocated once, for the first large one", () => {
    const transfers = new Transfers(gpu.context);
    const memory = addon.allocate(gpu.stream, "device", 2 ** 24);
    transfers.upload(gpu.stream, memory, 0, new Uint8Array(4096));
    expect(standIn.status().calls.cuMemcpyAsync).toBe(1);
    expect(standIn.status().calls).not.toHaveProperty("cuMemHostAlloc");
    transfers.upload(gpu.stream, memory, 0, new Uint8Array(2 ** 24));
    transfers.download(gpu.stream, memory, 0, new Uint8Array(2 ** 24));
    expect(standIn.status().calls.cuMemHostAlloc).toBe(1);
    transfers.close();
    expect(standIn.status().live).toMatchObject({ allocations: 1, events: 0 });
  });

  test("with no pinned memory to be had, the bytes still arrive", () => {
    const transfers = new Transfers(gpu.context, SMALL_RING);
    const memory = addon.allocate(gpu.stream, "device", 4);
    const back = new Float32Array(2);
    const noPinnedMemory = { fail: { call: "cuMemHostAlloc", code: "CUDA_ERROR_OUT_OF_MEMORY" } };
    standIn.set(noPinnedMemory);
    transfers.upload(gpu.stream, memory, 0, Float32Array.of(1, -2), "f16");
    standIn.set(noPinnedMemory);
    transfers.download(gpu.stream, memory, 0, back, "f16");
    expect([...back]).toEqual([1, -2]);
    expect(standIn.status().live.allocations).toBe(1);
  });

  test.each(["upload", "download"])("%s: whichever call fails, it is reported and the next one works", (way) => {
    const bytes = randomBytes(100_000, 4);
    const memory = gpu.holding(bytes);
    let failures = 0;
    for (let nth = 1; nth === failures + 1; nth++) {
      const transfers = new Transfers(gpu.context, SMALL_RING);
      const array = way === "upload" ? bytes : new Uint8Array(bytes.length);
      const transfer = () => transfers[way](gpu.stream, memory, 0, array);
      if (way === "upload") addon.fill(gpu.stream, memory, 0, bytes.length, 0, 1);
      standIn.set({ fail: { nth } });
      try {
        transfer();
        expect(standIn.status().failurePending).toBe(true);
      } catch (error) {
        expect(error.code).toBe("CUDA_ERROR_UNKNOWN");
        failures++;
      }
      standIn.reset();
      transfer();
      expect(firstDifference(array, gpu.contentsOf(memory, new Uint8Array(bytes.length)))).toBe(-1);
      transfers.close();
    }
    expect(failures).toBeGreaterThan(30);
  });
});
