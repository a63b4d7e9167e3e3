import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { callSite, InputError, LimitError, replaySnapshot, stackFrames } from "../../../src/index.js";
import { readSnapshot } from "../../../src/formats/index.js";
import { inChunks, MIB, snapshotFrom } from "../../support/snapshots.js";
import { tracePath } from "../../support/traces.js";

const fixture = (name) => readFileSync(new URL(`../../fixtures/pickles/${name}`, import.meta.url));
const bytesOf = (text) => Buffer.from(text, "latin1");
const BASE = 0x7f0000000000;

async function expectRefusal(bytes, cause, kind = InputError) {
  const error = await readSnapshot(bytes).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(kind);
  expect(error.message).toMatch(cause);
}

describe("reading a snapshot", () => {
  it("gives its events, segments, stacks and settings", async () => {
    const snapshot = await readSnapshot(fixture("protocol-4.pickle"));
    const [{ device, events, segments }, ...others] = snapshot.devices;
    expect([device, others, snapshot.streams]).toEqual([0, [], [0, 2 ** 40]]);
    expect([...events.action]).toEqual([4, 1, 1, 2, 3, 8, 0]);
    expect([...events.bytes]).toEqual([20 * MIB, 2 * MIB - 1, 3 * MIB, 3 * MIB, 3 * MIB, 2 ** 40, 0]);
    expect([events.address[2], events.address[5]]).toEqual([BASE + 2 * MIB, 2 ** 33]);
    expect(segments).toMatchObject([
      { address: BASE, stream: 1, blocks: [{ bytes: 2 * MIB, requestedBytes: 2 * MIB - 1 }] },
    ]);
    expect(stackFrames(snapshot, events.stack[1])[0]).toEqual({
      file: "C:\\modèles\\训练.py",
      line: 70000,
      name: "forward",
    });
    expect(callSite(snapshot, events.stack[1])).toBe("modèles/训练.py:70000 forward");
    expect(snapshot.settings.maxSplitBytes).toBe(64 * MIB);
  });

  const json = JSON.stringify(JSON.parse(fixture("same.json")), null, 1).replaceAll("\n", "\r\n");
  it.each([
    ...["protocol-2.pickle", "protocol-3.pickle", "protocol-5.pickle", "same.json"].map((name) => [
      name,
      fixture(name),
    ]),
    ["a gzipped pickle", gzipSync(fixture("protocol-4.pickle"))],
    ["JSON with a byte-order mark and CRLF", Buffer.from(`\ufeff${json}\r\n`)],
    ["gzipped UTF-16 JSON", gzipSync(Buffer.from(`\ufeff${json}`, "utf16le"))],
  ])("gives the same for %s, however it is cut into chunks", async (_name, bytes) => {
    const expected = await readSnapshot(fixture("protocol-4.pickle"));
    for (const chunkBytes of [1, 7, 64, bytes.length])
      expect(await readSnapshot(inChunks(bytes, chunkBytes))).toEqual(expected);
  });

  it("gives the same for a pickle of events with no stacks as for their JSON, wherever a chunk ends", async () => {
    const write = `
import json, pickle, sys
events = [
    {"action": ["alloc", "free_requested", "oom", "snapshot"][n % 4], "addr": n * 512 ** (n % 5), "size": 7 ** (n % 13),
     "stream": n % 3, "time_us": 2 ** 50 + n, "compile_context": "N/A" + str(n % 2), "pool_id": (n % 2, n % 260),
     **({"frames": []} if n % 500 == 0 else {})}
    for n in range(3000)
]
marks = [{"stage": stage, "name": "a", "time_us": 2 ** 50 + n} for stage, n in [("START", 70), ("END", 2900)]]
snapshot = {"segments": [], "device_traces": [events, events[100:110]], "external_annotations": marks}
sys.stdout.buffer.write(pickle.dumps(snapshot, 4) if sys.argv[1] == "pickle" else json.dumps(snapshot).encode())`;
    const [pickle, text] = ["pickle", "json"].map((format) => execFileSync("python3", ["-c", write, format]));
    const expected = await readSnapshot(text);
    expect(expected.devices[0].annotations).toEqual([{ name: "a", startEvent: 70, endEvent: 2901 }]);
    for (const chunkBytes of [61, 5003, pickle.length])
      expect(await readSnapshot(inChunks(pickle, chunkBytes))).toEqual(expected);
  });

  it("reports progress up to the file's size", async () => {
    const bytes = readFileSync(tracePath("streams"));
    const seen = [];
    await readSnapshot(inChunks(bytes, 4096), { onProgress: (bytesRead) => seen.push(bytesRead) });
    expect(seen).toEqual(seen.toSorted((one, other) => one - other));
    expect([seen[0] < bytes.length, seen.at(-1)]).toEqual([true, bytes.length]);
  });

  it("keeps apart more frames, stacks and streams than its cache of them holds", async () => {
    const frameOf = (id) => ({ filename: `f${id % 7}.py`, name: "g", line: id });
    const eventOf = (id) => ({
      action: "alloc",
      addr: BASE + id,
      size: id,
      stream: id % 5000,
      frames: [frameOf(id), frameOf(id + 1)],
    });
    const ids = Array.from({ length: 2 ** 18 + 2 ** 12 }, (_, index) => index % 2 ** 18);
    const snapshot = await snapshotFrom({ segments: [], device_traces: [ids.map(eventOf)] });
    const { address, bytes, stream, stack } = snapshot.devices[0].events;
    const isWrong = (id, row) =>
      address[row] !== BASE + id ||
      bytes[row] !== id ||
      snapshot.streams[stream[row]] !== id % 5000 ||
      stackFrames(snapshot, stack[row]).some(({ file, line }, at) => line !== id + at || file !== `f${line % 7}.py`);
    expect([address.length, snapshot.stacks.starts.length - 1, ids.findIndex(isWrong)]).toEqual([
      ids.length,
      2 ** 18,
      -1,
    ]);
  });

  it("reads PyTorch 2.0's blocks, which have a history and no address, from a bare list", async () => {
    const history = [{ real_size: 1000, frames: [{ filename: "a.py", name: "f", line: 2 }] }];
    const blocks = [
      { size: 512, state: "inactive" },
      { size: 1024, state: "active_allocated", history },
    ];
    const snapshot = await snapshotFrom([{ device: 3, address: BASE, total_size: 2 * MIB, blocks }]);
    const [block] = snapshot.devices[0].segments[0].blocks;
    expect(block).toMatchObject({ address: BASE + 512, bytes: 1024, requestedBytes: 1000 });
    expect([snapshot.devices[0].device, callSite(snapshot, block.stack)]).toEqual([3, "a.py:2 f"]);
  });

  it("names the actions that it does not know, and passes over PyTorch's markers", async () => {
    const events = ["snapshot", "annotate", "aloc", "aloc", "size"].map((action) => ({ action, addr: BASE, size: 1 }));
    expect((await snapshotFrom({ segments: [], device_traces: [events] })).unknownActions).toEqual(["aloc", "size"]);
  });

  it.each([0xff00ffffffe00000n, 0xffffd556aa600000n])(
    "keeps XPU's addresses from %d apart, to the byte",
    async (base) => {
      const rows = [
        ["segment_alloc", 0n, 2 * MIB],
        ["alloc", 0n, 512],
        ["alloc", 512n, 512],
        ["alloc", 1024n, 512],
      ];
      const json = rows.map(([action, at, size]) => `{"action":"${action}","addr":${base + at},"size":${size}}`);
      const text = (word) => `\x8c${String.fromCharCode(word.length)}${word}`;
      const long = (value) =>
        `\x8a\x09${Buffer.from(value.toString(16).padStart(18, "0"), "hex").reverse().toString("latin1")}`;
      const pickled = rows.map(
        ([action, at, size]) =>
          `}(${text("action")}${text(action)}${text("addr")}${long(base + at)}${text("size")}${long(size)}u`,
      );
      const snapshot = await readSnapshot(bytesOf(`{"segments":[],"device_traces":[[${json}]]}`));
      expect(
        await readSnapshot(bytesOf(`\x80\x04}(${text("segments")}]${text("device_traces")}]](${pickled.join("")}eau.`)),
      ).toEqual(snapshot);
      const { address } = snapshot.devices[0].events;
      expect([...address].map((each) => each - address[0])).toEqual([0, 0, 512, 1024]);
      expect([snapshot.fromXpu, address[0] % (2 * MIB), replaySnapshot(snapshot).report.matchedPlacements]).toEqual([
        true,
        0,
        3,
      ]);
    },
  );
});

describe("refusing a file", () => {
  it.each(["protocol-4.pickle", "same.json"])("says that %s is cut off, at any length", async (name) => {
    const bytes = fixture(name);
    for (let length = 1; length < bytes.length; length += 5) await expectRefusal(bytes.subarray(0, length), /cut off/);
  });

  it("notices a cut in a long file, inside or outside its gzip", async () => {
    const packed = readFileSync(tracePath("streams"));
    await expectRefusal(gunzipSync(packed).subarray(0, 200_000), /cut off/);
    await expectRefusal(packed.subarray(0, -4), /gzip data is cut off/);
  });

  it.each([
    ["\x80\x02cos\nsystem\nq\x00.", /names the class or function "os.system" \(GLOBAL\)/],
    ["\x80\x04\x8c\x0bcollections\x94\x8c\x0bOrderedDict\x94\x93)R.", /"collections.OrderedDict" \(STACK_GLOBAL\)/],
    ["\x80\x04))R.", /asks to run code \(REDUCE\)/],
    ["\x80\x06}.", /protocol 6/],
    ["\x80\x04}.", /no "segments"/],
    ["\x80\x04h\x05.", /never stored/],
    ["\x80\x04}r\xff\xff\xff\x7f.", /out of turn/],
    ["", /empty/],
    ["PK\x03\x04", /zip archive/],
    ["GGUF\x03\0\0\0", /memtwin layout/],
    ['\x10\0\0\0\0\0\0\0{"a":{}}', /safetensors/],
    ["<!DOCTYPE html>", /web page/],
    ["version https://git-lfs.github.com/spec/v1", /git lfs pull/],
    ['{"memtwin":1}\n{"op":"sync"}\n', /memtwin run/],
    ['{"traceEvents":[]}', /profiler trace/],
    ['{"segments":[],"device_traces":[[{"action":"alloc","addr":-1,"size":1}]]}', /address/],
    ['{"segments":[],"device_traces":[[{"action":"alloc","addr":1,"size":"1"}]]}', /size/],
    ['{"segments":[{"address":0,"total_size":9},{"address":8,"total_size":9}]}', /overlap/],
  ])("explains %j", (text, cause) => expectRefusal(bytesOf(text), cause));

  const manyStreams = Array.from({ length: 2 ** 16 }, (_, id) => ({ action: "snapshot", stream: id + 1 }));
  it.each([
    ["nesting in a pickle", `\x80\x04${"(".repeat(1000)}`, /64 levels/],
    ["nesting in JSON", "[".repeat(1000), /64 levels/],
    ["a string's stated length", "\x80\x04\x8d\xff\xff\xff\xff\xff\xff\xff\x7f", /16 MiB/],
    ["an endless JSON string", `["${"a".repeat(40 * MIB)}`, /16 MiB/],
    ["loose values", `\x80\x04${"K\x01".repeat(2 ** 20 + 1)}`, /1,048,576 values/],
    ["an address", '{"segments":[{"address":1e17,"total_size":1}]}', /2\^53.* XPU/],
    ["streams", JSON.stringify({ segments: [], device_traces: [manyStreams] }), /65,536 streams/],
  ])("names the limit on %s", (_what, text, cause) => expectRefusal(bytesOf(text), cause, LimitError));
});
