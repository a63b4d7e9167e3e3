import { spawnSync } from "node:child_process";
import { setImmediate } from "node:timers/promises";
import { afterAll, describe, expect, test } from "vitest";
import { loadAddon } from "../../src/native-executor/addon/load.js";
import { countGpus, diffPlan, openGpu } from "../../src/native-executor/index.js";
import { compileCuda } from "../../src/native-executor/libraries/nvrtc.js";
import { foreignMemory } from "../device/suite/foreign-memory.js";
import { deviceSuite } from "../device/suite/index.js";
import { closingAfterTest, delay, kindOf, valuesOf } from "../device/suite/support.js";

// This Device keeps the primary context alive, since creating it again takes a good part of a second.
const keeper = openGpu();
afterAll(() => keeper.close());

const { computeMajor, computeMinor } = loadAddon().describeDevice(0).attributes;
const cubinOf = (source) => compileCuda(source, { architecture: 10 * computeMajor + computeMinor }).image;

deviceSuite({ openDevice: openGpu, computes: true, foreignMemory, cubinOf });

describe("what only hardware shows", () => {
  const open = closingAfterTest(openGpu);

  test("the driver is a real one", () => {
    expect(loadAddon().describeDriver().isStandIn).toBe(false);
    expect(() => openGpu({ ordinal: countGpus() })).toThrow(/was asked for/);
  });

  test("the event loop turns while a promise waits for the GPU", async () => {
    const device = open();
    delay(device, device.stream, 300);
    let isDone = false;
    const done = device.whenDone().then(() => (isDone = true));
    for (let turn = 0; turn < 10; turn++) await setImmediate();
    expect(isDone).toBe(false);
    await done;
  });

  test("a race that is only collected does give the wrong bytes", () => {
    const device = open({ findings: "collect" });
    const [staging, target] = [device.pinned("u8", 1), device.zeros("u8", 1)];
    delay(device, device.stream, 300);
    target.copyFrom(staging);
    staging.write((bytes) => bytes.fill(9));
    expect([valuesOf(target), device.findings[0].kind]).toEqual([[9], "race"]);
  });

  test("the card's own refusal is out-of-memory too", () => {
    const device = open();
    expect(kindOf(() => device.empty("u8", device.capacity))).toBe("out-of-memory");
    expect(valuesOf(device.from("u8", [1]))).toEqual([1]);
  });

  test("the paged KV cache's own tests pass", () => {
    const args = ["node_modules/vitest/vitest.mjs", "run", "--root", "examples"];
    const { status, stdout } = spawnSync(process.execPath, args, {
      env: { ...process.env, GPU: "1" },
      encoding: "utf8",
    });
    expect(status, stdout).toBe(0);
  });

  test("a saved plan whose foreign memory overlaps does not diverge", () => {
    const { address } = open().from("u8", [0, 0, 0, 0, 0, 0]);
    const device = open({ record: true });
    const [one, other] = [device.wrap("u8", 4, address + 1n), device.wrap("u8", 4, address + 2n)];
    one.fill(1);
    other.fill(2);
    expect(valuesOf(one)).toEqual([1, 2, 2, 2]);
    expect(diffPlan(device.toPlan()).divergences).toEqual([]);
  });

  test("offsets past 4 GiB are exact", () => {
    const buffer = open().zeros("f32", 2 ** 30 + 8);
    buffer.view(2 ** 30 + 1, 2).fill(1.5);
    expect([valuesOf(buffer, { offset: 2 ** 30, length: 4 }), valuesOf(buffer, { length: 4 })]).toEqual([
      [0, 1.5, 1.5, 0],
      [0, 0, 0, 0],
    ]);
  });
});
