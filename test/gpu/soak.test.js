import { expect, test } from "vitest";
import { loadAddon } from "../../src/native-executor/addon/load.js";
import { openGpu } from "../../src/native-executor/index.js";
import { MixedCycles } from "../support/mixed-cycles.js";
import { growthPerCycle, MAX_BYTES_PER_CYCLE, settledMemory } from "../support/process-memory.js";

const MiB = 2 ** 20;
const ROUNDS = 20;
const CYCLES_PER_ROUND = 5000;
const addon = loadAddon();

/** The context is the Device's, if one is open, and otherwise a new one. */
function inContext(ask) {
  const context = addon.openContext(0, "primary");
  try {
    return ask(context);
  } finally {
    addon.release(context);
  }
}

const freeBytes = () => inContext((context) => addon.memoryInfo(context).freeBytes);

/** A freed address may serve other memory by now, such as the ring. */
function isStillManaged(address) {
  try {
    return inContext((context) => addon.kindOf(addon.adoptPointer(context, address, 1, false)) === "managed");
  } catch (error) {
    if (error.message.includes("an address that the CUDA driver knows")) return false;
    throw error;
  }
}

async function measure(moment) {
  const usage = { ...(await settledMemory()), freeBytes: freeBytes() };
  console.log(moment, JSON.stringify(usage));
  return usage;
}

/** Returns how many bytes of the card are still in use after the device is closed. */
async function soak(options, judgeWhileOpen) {
  const atFirst = await measure("before opening");
  const device = openGpu();
  const cycles = new MixedCycles(device, freeBytes, options);
  // Warm up whatever is created once and kept, such as the staging ring, the driver's tables and compiled JavaScript.
  cycles.run(10_000);
  const before = await measure("warm");
  cycles.driverRefusals = 0;
  const resident = [before.residentBytes];
  for (let round = 0; round < ROUNDS; round++) {
    cycles.run(CYCLES_PER_ROUND);
    resident.push((await settledMemory()).residentBytes);
  }
  const growth = growthPerCycle(resident, CYCLES_PER_ROUND);
  console.log("resident MiB", resident.map((bytes) => (bytes / MiB).toFixed(1)).join(" "));
  console.log("trend", growth.toFixed(1), "bytes per cycle");
  const after = await measure("after the cycles");
  judgeWhileOpen({ before, after, cycles });
  expect.soft(cycles.driverRefusals).toBe(140);
  expect.soft(after.heapBytes - before.heapBytes).toBeLessThan(2 * MiB);
  expect.soft(growth, "resident bytes per cycle").toBeLessThan(MAX_BYTES_PER_CYCLE);
  expect.soft(device.close()).toEqual([]);
  return atFirst.freeBytes - (await measure("closed")).freeBytes;
}

test("100,000 mixed cycles leave the card's memory and the process's where they began", async () => {
  const keptBytes = await soak({ managed: false }, ({ before, after }) => {
    expect.soft(after.freeBytes).toBe(before.freeBytes);
  });
  expect(keptBytes).toBe(0);
}, 600_000);

// The driver keeps pages of freed managed memory (docs/driver.md), so free bytes hide a leak. Query each address.
test("as many with managed memory among them leave none of it allocated", async () => {
  const keptBytes = await soak({ managed: true }, ({ cycles }) => {
    expect.soft([...cycles.managedAddresses].filter(isStillManaged)).toEqual([]);
    const live = cycles.device.empty("u8", 1, { kind: "managed" });
    expect.soft(isStillManaged(live.address)).toBe(true);
    live.free();
  });
  expect(keptBytes).toBeLessThanOrEqual(128 * MiB);
}, 600_000);
