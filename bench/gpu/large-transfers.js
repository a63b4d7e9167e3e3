import { encode } from "memtwin";
import { compare } from "../harness/compare.js";
import { seededRandom } from "../harness/random.js";

const BYTES = 2 ** 30;
const LENGTH = BYTES / Float32Array.BYTES_PER_ELEMENT;
const ROUNDS = 5;

const bytesOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);
const same = (one, other) => bytesOf(one).equals(bytesOf(other));

function randomFloats() {
  const below = seededRandom();
  const floats = new Float32Array(LENGTH);
  for (let index = 0; index < LENGTH; index++) floats[index] = below(2 ** 24) / 2 ** 24;
  return floats;
}

async function compareRates(work, subject, peers) {
  const summaries = await compare({ work, subject: { name: "memtwin", ...subject }, peers, rounds: ROUNDS });
  console.log(`  in that order: ${summaries.map(({ median }) => (BYTES / median / 1e9).toFixed(1)).join(", ")} GB/s`);
}

/** Each run starts from a wiped target, so one that moved nothing fails its check. */
export async function measureLargeTransfers(device, { raw, torch }) {
  const floats = randomFloats();
  const back = new Float32Array(LENGTH);
  const wide = device.empty("f32", LENGTH);
  const pinned = device.pinned("f32", LENGTH);
  const wiped = (buffer) => () => {
    buffer.zero();
    device.synchronize();
  };
  const holdsFloats = (buffer) => () => {
    buffer.download({ into: back.fill(0) });
    return same(back, floats);
  };
  const copy = (to, from) => () => {
    to.copyFrom(from);
    device.synchronize();
  };
  const ofTorch = (...contender) => (torch ? [torch.contender(...contender)] : []);

  pinned.upload(floats);
  await compareRates(
    "1 GiB from pinned memory, up",
    { prepare: wiped(wide), run: copy(wide, pinned), check: holdsFloats(wide) },
    [raw.contender("pinned upload", "cuMemcpyHtoDAsync")],
  );
  await compareRates(
    "1 GiB to pinned memory, down",
    { prepare: wiped(pinned), run: copy(pinned, wide), check: holdsFloats(pinned) },
    [raw.contender("pinned download", "cuMemcpyDtoHAsync")],
  );
  pinned.free();

  await compareRates(
    "1 GiB from an ordinary typed array",
    { prepare: wiped(wide), run: () => wide.upload(floats), check: holdsFloats(wide) },
    ofTorch("upload", '.to("cuda")'),
  );
  await compareRates(
    "1 GiB into an ordinary typed array",
    { prepare: () => back.fill(0), run: () => wide.download({ into: back }), check: () => same(back, floats) },
    ofTorch("download into", "host.copy_(device)"),
  );
  await compareRates(
    "1 GiB into a new typed array",
    { run: () => wide.download(), check: (result) => same(result, floats) },
    ofTorch("download", ".cpu()"),
  );
  wide.free();

  const narrow = device.empty("bf16", LENGTH);
  const expected = encode(floats, "bf16");
  await compareRates(
    "1 GiB of f32 on the host to bf16 on the device",
    { prepare: wiped(narrow), run: () => narrow.upload(floats), check: () => same(narrow.downloadBytes(), expected) },
    [
      ...ofTorch("upload as bf16", '.to("cuda", dtype=bfloat16)'),
      ...ofTorch("upload, then bf16", '.to("cuda").to(bfloat16)'),
    ],
  );
  narrow.free();
}
