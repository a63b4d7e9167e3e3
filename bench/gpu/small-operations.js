import { compare } from "../harness/compare.js";

const LEASE_BYTES = 4 * 2 ** 20;
const LEASES = 100_000;
const FILL_BYTES = 256;
// A longer batch would fill the driver's queue, and then time the GPU and not the call.
const FILLS_PER_BATCH = 250;
const BATCHES = 200;

async function measureLeases(device, raw) {
  const arena = device.pinnedArena(16 * LEASE_BYTES);
  const subject = {
    name: "memtwin",
    run() {
      let leasedBytes = 0;
      for (let count = 0; count < LEASES; count++) {
        const lease = arena.lease(LEASE_BYTES);
        leasedBytes += lease.byteLength;
        lease.free();
      }
      return leasedBytes;
    },
    check: (leasedBytes) => leasedBytes === LEASES * LEASE_BYTES && arena.freeBytes === arena.capacity,
  };
  await compare({
    work: "Lease and release 4 MiB of pinned memory",
    operations: LEASES,
    subject,
    peers: [raw.contender("allocate pinned", "cuMemHostAlloc and free")],
  });
  arena.free();
}

async function measureFills(device, raw) {
  const buffer = device.empty("u8", FILL_BYTES);
  const subject = {
    name: "memtwin",
    prepare: () => buffer.zero(),
    run() {
      let milliseconds = 0;
      for (let batch = 0; batch < BATCHES; batch++) {
        device.synchronize();
        const start = performance.now();
        for (let value = 1; value <= FILLS_PER_BATCH; value++) buffer.fill(value);
        milliseconds += performance.now() - start;
      }
      return milliseconds / 1000;
    },
    seconds: (seconds) => seconds,
    check: () => buffer.download().every((byte) => byte === FILLS_PER_BATCH),
  };
  await compare({
    work: "Queue a small fill, checks on",
    operations: BATCHES * FILLS_PER_BATCH,
    subject,
    peers: [raw.contender("queue fills", "cuMemsetD8Async", { isBaseline: true })],
  });
  buffer.free();
}

export async function measureSmallOperations(device, { raw }) {
  await measureLeases(device, raw);
  await measureFills(device, raw);
}
