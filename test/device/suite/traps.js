// Mistakes that other implementations of this layer have made.
import { expect, onTestFinished, test, vi } from "vitest";
import { mambaWeights } from "../../../src/index.js";
import { mambaValues } from "./model-memory.js";
import { delay, expectBadInput, kindOf, valuesOf } from "./support.js";

export function traps({ open }) {
  test.each(["u8", "i16", "bf16", "f32", "f64"])(
    "a memset of %s covers its elements exactly, and is not 32 bits for each",
    (dtype) => {
      const buffer = open().from(dtype, Array(16).fill(9));
      buffer.view(1, 3).zero();
      buffer.view(5, 3).fill(3);
      expect(valuesOf(buffer)).toEqual([9, 0, 0, 0, 9, 3, 3, 3, ...Array(8).fill(9)]);
    },
  );

  test("length times size does not overflow", () => {
    const device = open();
    const buffer = device.zeros("f64", 4);
    const huge = 2 ** 50;
    const actions = [
      ...[() => device.zeros("f64", huge), () => device.pinned("i64", huge), () => device.wrap("f64", huge, 256n)],
      ...[() => buffer.view(huge, 1), () => buffer.view(0, huge), () => buffer.addressAt(huge)],
      ...[
        () => buffer.upload([1], { offset: huge }),
        () => device.flatGradients([{ name: "w", shape: [2 ** 31, 2 ** 31] }]),
      ],
    ];
    for (const action of actions) expectBadInput(action, /overflows/);
    // Each of these is 0 in 32 bits.
    expect(kindOf(() => buffer.view(2 ** 29, 1))).toBe("out-of-bounds");
    expect(kindOf(() => device.empty("f64", 2 ** 45))).toBe("out-of-memory");
  });

  test("a view does not reach past the end, not even into the rest of its allocation", () => {
    const device = open();
    const view = device.zeros("f32", 8).view(0, 4);
    const lease = device.pinnedArena(64).lease(3);
    const actions = [() => view.view(2, 3), () => view.view(5), () => view.view(5, 0), () => lease.view(0, 4)];
    expect(actions.map(kindOf)).toEqual(Array(4).fill("out-of-bounds"));
    expect(view.view(4).length).toBe(0);
  });

  test("a release through a stale handle does not free the next holder", () => {
    const device = open();
    const arena = device.pinnedArena(64);
    for (const make of [() => arena.lease(64), () => device.empty("u8", 64)]) {
      const stale = make();
      stale.free();
      const next = make();
      next.fill(1);
      expect([() => stale.free(), () => stale.zero()].map(kindOf)).toEqual(["double-free", "use-after-free"]);
      stale[Symbol.dispose]();
      expect(valuesOf(next)).toEqual(Array(64).fill(1));
    }
    expect(arena.freeBytes).toBe(0);
  });

  test("a layout mismatch is refused in production too, even if the total is right", () => {
    vi.stubEnv("NODE_ENV", "production");
    onTestFinished(() => void vi.unstubAllEnvs());
    const device = open();
    const values = mambaValues(4);
    values["layers.1.d_param"].push(values["layers.1.a_log"].pop());
    const tensors = mambaWeights({ dModel: 4, layers: 2, dState: 2 }, values);
    expectBadInput(() => device.flatWeights(tensors), /"layers\.1\.a_log".* 15 values.* takes 16/);
    expectBadInput(() => device.trainingWeights(tensors), /"layers\.1\.a_log"/);
    expect(device.leaks()).toEqual([]);
  });

  test("full and fragmented are two findings", () => {
    const arena = open().pinnedArena(48);
    const [first, , third] = arena.reserve([16, 16, 16]);
    first.free();
    third.free();
    expect([36, 32, 16].map((bytes) => kindOf(() => arena.lease(bytes)))).toEqual([
      "out-of-memory",
      "fragmented",
      undefined,
    ]);
  });

  test.each(["device", "managed"])(
    "a blocking copy of %s memory waits for its non-blocking stream, or is a race",
    (kind) => {
      const device = open();
      const buffer = device.from("u8", [0], { kind });
      for (const stream of [device.stream, device.newStream()]) {
        delay(device, stream);
        buffer.fill(1, { stream });
        expect(valuesOf(buffer, { stream })).toEqual([1]);
        delay(device, stream);
        buffer.fill(2, { stream });
        buffer.upload([3], { stream });
        device.synchronize();
        expect(valuesOf(buffer)).toEqual([3]);
      }
      buffer.fill(4);
      expect(kindOf(() => buffer.download({ stream: device.sharedStream }))).toBe("race");
    },
  );
}
