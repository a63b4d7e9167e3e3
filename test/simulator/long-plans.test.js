// The short cuts that only long plans take: later launches of a graph, many streams, and buffers of many pieces.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { seededRandom } from "../../bench/harness/random.js";
import { DEVICE_SHAPES, PLAN_SHAPES } from "../../bench/workloads/shapes.js";
import { checkAgainstModel } from "../../src/testing/fuzz/against-model.js";
import { planOf } from "../../src/testing/plans/numbering.js";
import { alloc, capture, copy, endCapture, fill, kernel, launch } from "../support/plans.js";
import { read, record, stream, sync, view, wait } from "../support/plans.js";

/** Work passes from stream to stream, and now and then a wait is missing. */
function relay(seed, { streams, bytes, steps, launchOdds, syncOdds }) {
  const below = seededRandom(seed);
  const pick = (list) => list[below(list.length)];
  const made = Array.from({ length: streams }, (_, index) => `s${index}`);
  const ops = made.map((id) => stream(id, { blocking: below(5) === 0 }));
  for (const id of "ab") {
    ops.push(alloc(id, bytes, "managed"), view(`${id} part`, id, below(bytes / 2), below(bytes / 2)));
    if (below(8)) ops.push({ op: "write", to: id, seed });
  }
  const anyBuffer = () => pick(["a", "b", "a part", "b part"]);
  function work(on) {
    const [part, offset] = [{ bytes: 1 + below(8), stream: on }, () => below(bytes - 8)];
    if (below(8) === 0) return kernel([anyBuffer()], below(4) ? [] : ["a part"], { stream: on });
    if (below(2)) return fill(pick("ab"), below(256), { ...part, offset: offset() });
    return copy(pick("ab"), pick("ab"), { ...part, fromOffset: offset(), toOffset: offset() });
  }
  for (const graph of "gh")
    ops.push(capture(), ...Array.from({ length: 1 + below(6) }, () => work()), endCapture(graph));

  const mistakeOdds = pick([5, 50, 1000]);
  let on = "main";
  for (let step = 0; step < steps; step++) {
    const next = below(3) ? on : pick([...made, "main", "legacy"]);
    if (next !== on && below(mistakeOdds)) ops.push(record("e", on), wait("e", next));
    on = next;
    const idle = pick(made);
    if (below(launchOdds) === 0) ops.push(launch(below(4) ? "g" : "h", on));
    else if (below(syncOdds) === 0) ops.push(sync({ stream: on }), read(anyBuffer()));
    else if (below(30) === 0 && idle !== on) ops.push({ op: "destroy", stream: idle }, stream(idle));
    else ops.push(work(on));
  }
  return planOf([...ops, sync(), read("a"), read("b")]);
}

test.for([
  ["many launches", 400, { streams: 3, bytes: 32, steps: 40, launchOdds: 2, syncOdds: 6 }],
  ["many streams", 30, { streams: 80, bytes: 32, steps: 300, launchOdds: 30, syncOdds: 60 }],
  ["many pieces", 30, { streams: 3, bytes: 2048, steps: 400, launchOdds: 60, syncOdds: 300 }],
])("the simulator agrees with the naive model on plans of %s", ([, plans, shape]) => {
  const races = new Set();
  for (let seed = 1; seed <= plans; seed++) {
    const { mismatch, coverage } = checkAgainstModel(relay(seed, shape));
    expect(mismatch, `seed ${seed}`).toBeUndefined();
    races.add(coverage.findings.includes("race"));
  }
  expect(races).toEqual(new Set([true, false]));
});

/** In a process of its own, so that a shape that has become quadratic is stopped. Each takes a second or two. */
function runAlone(code) {
  const imports = `import { runPlan, simulate } from "memtwin"; import * as shapes from "./bench/workloads/shapes.js";`;
  const flags = ["--max-old-space-size=400", "--input-type=module"];
  return execFileSync(process.execPath, [...flags, "-e", imports + code], { encoding: "utf8", timeout: 30_000 });
}

test.each(Object.keys(PLAN_SHAPES))("50,000 steps are soon checked: %s", (name) => {
  expect(runAlone(`console.log(runPlan(shapes.PLAN_SHAPES[${JSON.stringify(name)}](50_000)).findings)`)).toBe("[]\n");
});

test.each(Object.keys(DEVICE_SHAPES))("50,000 steps are soon done: %s", (name) => {
  const program = `shapes.DEVICE_SHAPES[${JSON.stringify(name)}](device, 50_000);`;
  expect(runAlone(`const device = simulate(); ${program} console.log(device.findings)`)).toBe("[]\n");
});

test("100,000 launches of a graph of 2,000 nodes are soon checked", () => {
  const plan = `shapes.graphPlan({ op: "kernel", nodes: 2000, buffers: 2001, launches: 100_000 })`;
  expect(runAlone(`console.log(runPlan(${plan}).findings)`)).toBe("[]\n");
});
