// What only the stand-in driver can test: which calls the executor makes, and runs on two GPUs.
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { checkAgainstGpu } from "../../src/cli/fuzz/against-gpu.js";
import { compareOnGpu } from "../../src/native-executor/compare/on-gpu.js";
import { Gpu } from "../../src/native-executor/gpu.js";
import { planOf } from "../../src/testing/plans/numbering.js";
import { expectItsBytes } from "../support/executor-behaviour.js";
import { TWO_GPU_PLANS } from "../support/op-plans.js";
import { UNORDERED_PLANS } from "../support/ordered-plans.js";
import { alloc, capture, copy, endCapture, fill, free, kernel, launch } from "../support/plans.js";
import { read, record, stream, sync, wait, write } from "../support/plans.js";
import { useStandIn } from "../support/stand-in/index.js";

const standIn = useStandIn();
let gpu;
beforeAll(() => void (gpu = new Gpu()));
beforeEach(() => standIn.reset());
afterAll(() => {
  gpu.close();
  expect(Object.values(standIn.status().live)).toEqual([0, 0, 0, 0, 0, 0]);
});

function callsOf(ops, options) {
  standIn.reset();
  expect(compareOnGpu(gpu, planOf(ops), options)).toMatchObject({ divergences: [], findings: [] });
  return standIn.status().calls;
}

const START = [
  stream("tied", { blocking: true }),
  alloc("a", 8),
  alloc("none", 0),
  alloc("pinned", 8, "pinned"),
  write("pinned", "00".repeat(8)),
];
/** None of these may be given a kernel's order. */
const lightOps = (name) => [
  ...[capture(), endCapture("empty"), launch("empty", name), record("e", name), wait("e", name)],
  ...[fill("none", 1), copy("none", "none"), read("none"), alloc("t", 8, "async"), free("t")].map((op) => ({
    ...op,
    stream: name,
  })),
  ...[copy("pinned", "a", { stream: name }), sync({ stream: name })],
];

describe.each(["legacy", "tied"])("on the %s stream", (name) => {
  const on = { stream: name };

  test("only a kernel or a call launches a kernel, and just one", () => {
    const others = [...START, ...lightOps(name), fill("a", 1, on), write("a", "01", on), { op: "callback", ...on }];
    expect(callsOf(others).cuLaunchKernel).toBeUndefined();
    const kernels = [
      kernel([], [], on),
      { op: "call", ...on },
      { op: "call" },
      capture(),
      { op: "call" },
      { op: "call" },
      endCapture("g"),
    ];
    expect(callsOf([...others, ...kernels]).cuLaunchKernel).toBe(5);
  });

  test("the fuzzer delays work, and nothing that has less order than a kernel", () => {
    const delaysOf = (ops) => {
      standIn.reset();
      for (let delaySeed = 0; delaySeed < 40; delaySeed++)
        expect(checkAgainstGpu(gpu, planOf(ops), { delaySeed })).toEqual({});
      return standIn.status().calls.cuLaunchKernel ?? 0;
    };
    const staged = [alloc("host", 2 ** 17, "host"), alloc("b", 2 ** 17), copy("host", "b", { staged: true, ...on })];
    const draft = [
      { op: "draft", id: "d" },
      fill("a", 1, { into: "d" }),
      { op: "instantiate", draft: "d", graph: "g" },
    ];
    const update = [capture(), fill("a", 2), endCapture("new"), { op: "update", graph: "g", from: "new" }];
    expect(delaysOf([...START, ...lightOps(name), ...staged, ...draft, ...update])).toBe(0);
    expect(delaysOf([...START, fill("a", 1, on)])).toBeGreaterThan(0);
  });
});

test.each(Object.entries(UNORDERED_PLANS))("the stand-in, like the driver, keeps no order for %s", (_, ops) => {
  const seen = new Uint8Array(1);
  const wrap = (executor) => ({
    execute: (command) =>
      command.kind === "read" ? executor.load(command.subject, seen, command.stream) : executor.execute(command),
  });
  const last = ops.at(-1);
  compareOnGpu(gpu, planOf(last.op === "copy" ? [...ops, read(last.to, { stream: last.stream })] : ops), { wrap });
  // The slow op writes 2s, over the 1s of a fill or the first byte of a pattern.
  expect([1, 0xc1]).toContain(seen[0]);
});

test("a staged write waits for what is before it, and not for itself", () => {
  let seen;
  const wrap = (executor) => ({
    execute(command) {
      executor.execute(command);
      if (command.kind !== "write") return;
      const { addon, streams } = executor.resources;
      seen = [standIn.status().calls.cuStreamSynchronize, addon.isStreamDone(streams.of(command.stream))];
    },
  });
  callsOf([alloc("a", 1), write("a", "01", { staged: true })], { wrap });
  expect(seen).toEqual([1, false]);
});

test("neither an unmap nor a grant waits, in a plan with no race", () => {
  const mapped = [
    { op: "addresses", id: "v", bytes: 2 ** 21 },
    { op: "pages", id: "p", bytes: 2 ** 21 },
    { op: "map", pages: "p", to: "v" },
  ];
  const ending = [
    { op: "grant", to: "v" },
    { op: "grant", to: "v", access: "none" },
    { op: "unmap", from: "v" },
    free("p"),
    free("v"),
  ];
  expect(callsOf([...mapped, ...ending]).cuCtxSynchronize).toBe(callsOf(mapped).cuCtxSynchronize);
});

test("a free during a relaxed capture reaches the driver at once", () => {
  let frees;
  const wrap = (executor) => ({
    execute(command) {
      if (command.kind === "end-capture") frees = standIn.status().calls.cuMemFree;
      executor.execute(command);
    },
  });
  callsOf([alloc("a", 8), { op: "capture", mode: "relaxed" }, free("a"), endCapture("g")], { wrap });
  expect(frees).toBe(1);
});

test("it is the driver that judges a thread's capture mode", () => {
  const wrap = (executor) => ({ execute: (command) => command.kind !== "capture-mode" && executor.execute(command) });
  const ops = [capture(), { op: "capture-mode", mode: "relaxed" }, alloc("a", 8), endCapture("g")];
  const { divergences } = compareOnGpu(gpu, planOf(ops), { wrap });
  expect(divergences).toMatchObject([{ line: 4, message: expect.stringContaining("STREAM_CAPTURE_UNSUPPORTED") }]);
});

test.each(TWO_GPU_PLANS)("with two GPUs, the bytes are right after $name, twice over", (each) => {
  standIn.set({ devices: 2 });
  expectItsBytes(gpu, each);
  expectItsBytes(gpu, each);
});
