import { expect, test } from "vitest";
import { expectBadInput, valuesOf } from "./support.js";

const KIB = 1024;
const STATIC_BYTES = 16 * KIB;

// Passes `bytes` through its own shared array and through the last word of the dynamic one, into out[0].
const PTX = `.version 6.0
.target sm_50
.address_size 64

.extern .shared .align 4 .b8 dynamic[];

.visible .entry relay(.param .u64 out, .param .u32 bytes)
{
  .shared .align 4 .b8 own[${STATIC_BYTES}];
  .reg .b32 %value, %end;
  .reg .b64 %out;
  ld.param.u64 %out, [out];
  ld.param.u32 %value, [bytes];
  mov.u32 %end, dynamic;
  add.u32 %end, %end, %value;
  st.volatile.shared.u32 [own], %value;
  ld.volatile.shared.u32 %value, [own];
  st.volatile.shared.u32 [%end+-4], %value;
  ld.volatile.shared.u32 %value, [%end+-4];
  st.global.u32 [%out], %value;
  ret;
}
`;

export function sharedMemory({ open, computes }) {
  function relayOn(device) {
    const out = device.zeros("u32", 1);
    const kernel = device.loadModule({ ptx: PTX }).kernel("relay", { twin: (to, bytes) => void (to[0] = bytes) });
    const launch = (sharedBytes) =>
      kernel.launch({ grid: 1, block: 1, sharedBytes, args: [{ write: out }, { u32: sharedBytes }] });
    // On a back end that computes no values, this still shows that the driver accepted the launch.
    const expectRelayed = (bytes) => expect(valuesOf(out)).toEqual([computes ? bytes : 0]);
    return { launch, expectRelayed, most: device.maxSharedBytes - STATIC_BYTES };
  }

  test("a launch can have all of a block's shared memory, in any order of sizes", () => {
    const { launch, expectRelayed, most } = relayOn(open());
    // The second size is under 48 KiB by itself, but not with the kernel's static shared memory.
    for (const bytes of [32 * KIB, 32 * KIB + 4, most, 4, most - 4]) {
      launch(bytes);
      expectRelayed(bytes);
    }
  });

  test("the first large launch may be captured, and a smaller one after it leaves the graph working", () => {
    const device = open();
    const { launch, expectRelayed, most } = relayOn(device);
    const graph = device.capture(() => launch(most));
    launch(40 * KIB);
    graph.launch();
    expectRelayed(most);
  });

  test("more than the device has is refused", () => {
    const device = open();
    const { launch } = relayOn(device);
    expect(device.maxSharedBytes).toBeGreaterThan(48 * KIB);
    expectBadInput(() => launch(device.maxSharedBytes + 1), new RegExp(`at most ${device.maxSharedBytes}`));
  });

  test("on a GPU, the kernel's own shared memory counts", ({ skip }) => {
    const device = open();
    skip(device.backend === "simulator", "It compiles nothing.");
    const { launch, expectRelayed, most } = relayOn(device);
    expectBadInput(() => launch(most + 4), new RegExp(`at most ${most}: .* "relay" declares 16,384 bytes itself`));
    launch(most);
    expectRelayed(most);
  });
}
