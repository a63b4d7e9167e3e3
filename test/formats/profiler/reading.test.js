import { readFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { fileKindOf, readLifetimes, readSnapshot } from "../../../src/formats/index.js";
import { callSite, InputError, LimitError, replaySnapshot, stackFrames } from "../../../src/index.js";
import { TRACE_ACTION } from "../../../src/pytorch/snapshot.js";
import { call, memoryEvent, profileFrom } from "../../support/profiles.js";
import { inChunks, MIB } from "../../support/snapshots.js";

const fixture = (name) => readFileSync(`test/fixtures/pytorch-profiler/${name}`);
const BASE = 0x7f0000000000;
const allocation = (ts, index = 0, fields) =>
  memoryEvent(ts, BASE + 512 * index, 512, 512 * (index + 1), 2 * MIB, fields);
const python = (name, ts, dur) => call(name, ts, dur, { cat: "python_function" });
const annotation = (name, ts, dur) => call(name, ts, dur, { cat: "user_annotation" });
const node = (name, ts, dur) => call(`autograd::engine::evaluate_function: ${name}`, ts, dur, { tid: 2 });

function sitesOf(snapshot) {
  const { action, stack } = snapshot.devices[0].events;
  return [...stack].filter((_, event) => action[event] === TRACE_ACTION.alloc).map((id) => callSite(snapshot, id));
}

describe("a recorded profiler trace", () => {
  it.each([
    ["profiled", 597, ["aten::addmm", "aten::zeros_like in Optimizer.step#AdamW.step", "aten::mm in MmBackward0"], 2],
    ["mlp", 235, ["aten::linear in record-pytorch-training.py:76 loss", "aten::sum in AddmmBackward0"], 4],
  ])("%s replays to PyTorch's own peaks, with every placement", async (name, allocations, sites, passes) => {
    const snapshot = await readSnapshot(fixture(`${name}.trace.json.gz`));
    const { peakAllocatedBytes, peakReservedBytes } = JSON.parse(fixture(`${name}.json`));
    const peaks = { peakAllocatedBytes, peakReservedBytes };
    expect(snapshot).toMatchObject({ fromProfiler: true, devices: [{ totals: { ...peaks, gaps: 0 } }] });
    expect(replaySnapshot(snapshot).report).toMatchObject({ ...peaks, allocations, matchedPlacements: allocations });
    expect(sitesOf(snapshot)).toEqual(expect.arrayContaining(sites));
    expect(snapshot.devices[0].annotations.filter((each) => each.name === "backward")).toHaveLength(passes);
  });

  it("is a trace to fileKindOf, and a workload to readLifetimes", async () => {
    const file = fixture("mlp.trace.json.gz");
    expect(await fileKindOf(file)).toBe("trace");
    expect((await readLifetimes(file)).lifetimes.filter(({ start }) => start > 0)).toHaveLength(235);
  });
});

describe("the ways to write a trace", () => {
  const events = [
    call("aten::mül", 1.25, 9, { args: { "Input Dims": [[1], { Bytes: 7 }] } }),
    allocation(2.5),
    allocation(3, 1),
  ];
  const text = JSON.stringify({ schemaVersion: 1, notes: { traceEvents: [1] }, traceEvents: events, traceName: "a" });
  const reversed = (value) => Object.fromEntries(Object.entries(value).reverse());
  it.each([
    ["as it is", text],
    ["gzipped", gzipSync(text)],
    ["as a bare list", JSON.stringify(events)],
    [
      "indented, with CRLF and a byte-order mark",
      `\ufeff${JSON.stringify(JSON.parse(text), null, 2).replaceAll("\n", "\r\n")}`,
    ],
    ["as UTF-16", Buffer.from(`\ufeff${text}`, "utf16le")],
    ["with keys and events in another order", JSON.stringify(events.map(reversed).reverse())],
    ["with escapes and exponents", text.replace("ü", "\\u00fc").replace("2.5", "25e-1")],
    ["with old spellings", text.replace('"cpu_op"', '"Operator"').replace('"tid":1', '"tid":"1"')],
    [
      "with a missing value and a comma too many",
      text.replace('"Input', '"a": ,"Input').replace('],"traceName', ',],"traceName'),
    ],
    ["with a quote that is not escaped", text.replace('"Input', '"a":"say "hi" twice","Input')],
  ])("reads the same %s, however it is cut into chunks", async (_name, file) => {
    const expected = await profileFrom(events);
    expect(sitesOf(expected)).toEqual(["aten::mül", "aten::mül"]);
    for (const chunkBytes of [7, 2 ** 16]) {
      // The spaces push the events past the first bytes of the file, which are read in one piece.
      const bytes =
        typeof file === "string" ? Buffer.from(file.replace(/"ph": ?"X"/, `$&${" ".repeat(2 ** 14)}`)) : file;
      expect(await readSnapshot(inChunks(bytes, chunkBytes))).toEqual(expected);
    }
  });

  it("says that a file is cut off, at any length", async () => {
    for (let length = 18; length < text.length; length += 3)
      await expect(readSnapshot(Buffer.from(text.slice(0, length)))).rejects.toThrow(/cut off/);
    await expect(readSnapshot(gunzipSync(fixture("mlp.trace.json.gz")).subarray(0, 10 ** 6))).rejects.toThrow(
      /cut off/,
    );
  });

  const without = (key) => ({ ...allocation(1), args: { ...allocation(1).args, [key]: undefined } });
  it.each([
    ["no memory events", [call("aten::add", 1, 1)], /profile_memory=True/],
    ["only the CPU's", [allocation(1, 0, { type: 0, device: -1 })], /CPU only/],
    ["another kind of device", [allocation(1, 0, { type: 13 })], /device of type 13/],
    ["no totals", [without("Total Reserved")], /no Total Allocated or Total Reserved/],
    ["no address", [without("Addr")], /has no address/],
    ["no time", [allocation(undefined)], /has no time/],
    ["a size that is not whole", [memoryEvent(1, BASE, 1.5, 512, 512)], /no whole number/],
    ["no size", [without("Bytes")], /no whole number/],
    ["several processes", [allocation(1), allocation(2, 1, { pid: 2 })], /several processes on device 0/],
    ["something that is no event", [allocation(1), 7], /where an event should start/],
  ])("refuses one with %s", async (_name, traceEvents, cause) => {
    const error = await profileFrom(traceEvents).catch((thrown) => thrown);
    expect([error instanceof InputError, error.message]).toEqual([true, expect.stringMatching(cause)]);
  });

  it("refuses two traces in one file, and an endless event", async () => {
    await expect(readSnapshot(Buffer.from(text + text))).rejects.toThrow(/more follows its end/);
    await expect(readSnapshot(Buffer.from(`[{"ph":"${"a".repeat(17 * MIB)}`))).rejects.toThrow(LimitError);
  });
});

describe("sites and annotations", () => {
  it.each([
    ["aten::linear", [call("aten::linear", 1, 20), call("aten::addmm", 1, 19), call("aten::empty", 9, 2)]],
    ["aten::add", [call("aten::mul", 1, 2), call("aten::add", 5, 9), call("aten::sub", 1, 20, { tid: 2 })]],
    ["aten::mm", [call("CompiledFunction", 1, 20), call("aten::mm", 2, 18)]],
    ["MyFunction", [call("MyFunction", 1, 20)]],
    [
      "aten::mm in step_N fp16",
      [annotation("ProfilerStep#3", 0, 30), annotation("step_12 fp16", 1, 20), call("aten::mm", 2, 18)],
    ],
    ["aten::mm in Optimizer.step#SGD.step", [call("Optimizer.step#SGD.step", 1, 20), call("aten::mm", 2, 18)]],
    [
      "aten::mm in b/net.py:7 forward",
      [python("a/b/net.py(7): forward", 1, 20), python("torch/nn/f.py(3): g", 2, 18), call("aten::mm", 3, 9)],
    ],
    [undefined, [annotation("ProfilerStep#3", 0, 30)]],
  ])("names the site %s", async (site, calls) => {
    expect(sitesOf(await profileFrom([allocation(10), ...calls.toReversed()]))).toEqual([site]);
  });

  it("gives the whole nest as the stack, innermost first", async () => {
    const calls = [
      python("a.py(7): f", 1, 20),
      python("nn.Module: Linear_0", 2, 18),
      python("<built-in function linear>", 3, 16),
    ];
    const snapshot = await profileFrom([
      ...calls,
      call("aten::linear", 4, 9),
      call("aten::empty", 9, 2),
      allocation(10),
    ]);
    expect(stackFrames(snapshot, snapshot.devices[0].events.stack[1])).toEqual([
      { file: "(operator)", line: 0, name: "aten::empty" },
      { file: "(operator)", line: 0, name: "aten::linear" },
      { file: "(module)", line: 0, name: "Linear_0" },
      { file: "a.py", line: 7, name: "f" },
    ]);
  });

  it("makes one range of each backward pass, whatever a thread that allocates nothing does meanwhile", async () => {
    const pass = (ts, index) => [
      ...[call("aten::ones_like", ts, 2), allocation(ts + 1, index)],
      ...[
        node("MmBackward0", ts + 3, 3),
        call("MmBackward0", ts + 4, 2, { tid: 2 }),
        allocation(ts + 5, index + 1, { tid: 2 }),
      ],
      call("aten::pin_memory", ts + 7, 1, { tid: 3 }),
      ...[node("AddBackward0", ts + 9, 2), allocation(ts + 10, index + 2, { tid: 2 })],
    ];
    const snapshot = await profileFrom([...pass(20, 3), ...pass(1, 0), annotation("ProfilerStep#1", 19, 20)]);
    expect(snapshot.devices[0].annotations).toEqual([
      { name: "backward", startEvent: 2, endEvent: 4 },
      { name: "ProfilerStep#1", startEvent: 4, endEvent: 7 },
      { name: "backward", startEvent: 5, endEvent: 7 },
    ]);
    expect(sitesOf(snapshot).slice(0, 3)).toEqual(["aten::ones_like", "MmBackward0", "AddBackward0"]);
  });
});
