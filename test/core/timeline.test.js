import { describe, expect, it } from "vitest";
import { arenasAt, formatPlan, parsePlan, planTimeline, runPlan } from "../../src/index.js";
import { Simulator } from "../../src/core/simulator/simulator.js";
import { CASES } from "../support/cases.js";

const timelineOf = (...ops) => planTimeline(formatPlan(ops));
const lanesOf = ({ steps }) =>
  steps.map(({ stream = "host", state }) => (state === "ran" ? stream : `${stream} ${state}`));
const linksOf = ({ links }) => links.map(({ kind, from, to }) => `${kind} ${from} ${to}`);
const extentsOf = (timeline, step) =>
  arenasAt(timeline, step).map(({ extents }) =>
    extents.map(({ lease = "-", bytes, changed }) => `${lease}${bytes}${changed ? "*" : ""}`).join(" "),
  );

const SIDE = { op: "stream", id: "side" };
const A = { op: "alloc", id: "a", bytes: 8 };
const fill = (stream, to = "a") => ({ op: "fill", to, value: 0, stream });

describe("planTimeline", () => {
  it("gives a recorder's verdict no stream", () => {
    const timeline = timelineOf({ op: "call", verdict: "unmodelled-call", because: "it is new", instead: "Check it." });
    expect(lanesOf(timeline)).toEqual(["host skipped"]);
    expect(timeline.streams).toEqual([]);
  });

  it("takes concurrentManaged as runPlan does", () => {
    const plan = formatPlan([
      { ...A, kind: "managed" },
      { op: "kernel", writes: ["a"] },
      { ...A, id: "b", kind: "managed" },
      { op: "write", to: "b", seed: 1 },
    ]);
    const { report } = planTimeline(plan, { concurrentManaged: false });
    expect(report.findings.map(({ kind }) => kind)).toEqual(["managed-while-busy"]);
    expect(report).toEqual(runPlan(plan, { concurrentManaged: false }));
  });

  it("puts each op in the lane that does it, and links waits", () => {
    const timeline = timelineOf(
      SIDE,
      { ...A, kind: "async", stream: "side" },
      { op: "record", event: "e", stream: "side" },
      { op: "wait", event: "e" },
      { op: "write", to: "a", seed: 1 },
      { op: "alloc", id: "p", bytes: 8, kind: "pinned" },
      { op: "write", to: "p", seed: 1 },
      { op: "sync", event: "e" },
      fill("main"),
      { op: "sync" },
    );
    expect(timeline.streams).toEqual(["main", "side"]);
    expect(lanesOf(timeline).join()).toBe("host,side,side,main,main,host,host,host,main,host");
    expect(linksOf(timeline)).toEqual(["wait 2 3", "sync 4 4", "sync 2 7", "sync 2 9", "sync 8 9"]);
  });

  it("links the legacy stream with blocking streams only", () => {
    const tied = { op: "stream", id: "tied", blocking: true };
    const timeline = timelineOf(tied, A, fill("legacy"), fill("tied"), fill("tied"), fill("legacy"), fill("main"));
    expect(linksOf(timeline)).toEqual(["legacy 2 3", "legacy 4 5", "race 5 6"]);
  });

  it("marks an op with a finding, and those on its names, as skipped", () => {
    const timeline = timelineOf(A, { op: "view", id: "v", of: "a", bytes: 9 }, fill("main", "v"), fill("main"));
    expect(lanesOf(timeline)).toEqual(["host", "host skipped", "main skipped", "main"]);
  });

  it("joins a graph's race at its launch, or at its two branches", () => {
    const end = [
      { op: "end-capture", graph: "g" },
      { op: "launch", graph: "g" },
    ];
    const outside = timelineOf(SIDE, A, { op: "capture" }, fill("main"), ...end, fill("side"));
    expect(linksOf(outside)).toEqual(["race 5 6"]);
    const order = (first, second) => [
      { op: "record", event: "e", stream: first },
      { op: "wait", event: "e", stream: second },
    ];
    const branches = [...order("main", "side"), fill("side"), fill("main"), ...order("side", "main")];
    const inside = timelineOf(SIDE, A, { op: "capture" }, ...branches, ...end);
    expect(linksOf(inside)).toEqual(["wait 3 4", "wait 7 8", "race 5 6"]);
    expect(lanesOf(inside).slice(2, 6)).toEqual(["main", "main captured", "side captured", "side captured"]);
  });

  it("refuses what is not text, and gives bad input its line", () => {
    expect(() => planTimeline(new Uint8Array(4))).toThrow("readPlanText");
    expect(() => timelineOf(A, fill("nowhere"))).toThrow(expect.objectContaining({ name: "InputError", line: 3 }));
  });
});

describe("arenasAt", () => {
  const ARENA = { op: "arena", id: "h", bytes: 32 };
  const RESERVE = { op: "reserve", arena: "h", ids: ["a", "b"], bytes: [5, 0] };

  it("shows extents split and merge, and a freed arena until its last lease goes", () => {
    const frees = ["a", "h", "b"].map((id) => ({ op: "free", id }));
    const timeline = timelineOf(ARENA, RESERVE, ...frees);
    const expected = [[], ["-32*"], ["a8* b4* -20*"], ["-8* b4 -20"], ["-8 b4 -20"], []];
    expect([-1, 0, 1, 2, 3, 4].map((step) => extentsOf(timeline, step))).toEqual(expected);
  });

  it("keeps a lease freed with whenIdle until the host has waited for its work", () => {
    const frees = ["a", "b"].map((id) => ({ op: "free", id, whenIdle: true }));
    const timeline = timelineOf(ARENA, RESERVE, fill("main"), ...frees, { op: "sync" });
    expect([3, 4, 5].map((step) => extentsOf(timeline, step))).toEqual([["a8 b4 -20"], ["a8 -24*"], ["-32*"]]);
  });
});

describe("on the plans with known answers", () => {
  it.each(CASES)("$name has runPlan's report, a link for each race, and the simulator's free extents", ({ text }) => {
    const timeline = planTimeline(text());
    expect(timeline.report).toEqual(runPlan(text()));
    const races = timeline.links.filter(({ kind }) => kind === "race");
    expect(races).toHaveLength(timeline.report.findings.filter(({ kind }) => kind === "race").length);
    expect(races.filter(({ from, to }) => !(from < to))).toEqual([]);

    const { header, steps } = parsePlan(text());
    const simulator = new Simulator(header);
    const stride = Math.ceil(steps.length / 40);
    steps.forEach(({ op, line }, step) => {
      simulator.apply(op, line);
      if (step % stride !== 0) return;
      for (const [name, { extents }] of new Map(arenasAt(timeline, step).map((arena) => [arena.name, arena]))) {
        const free = extents.filter(({ lease }) => lease === undefined).map(({ offset, bytes }) => ({ offset, bytes }));
        if (simulator.arenaOf(name)) expect(free).toEqual(simulator.arenaOf(name).freeExtents());
      }
    });
    simulator.dispose();
  });
});
