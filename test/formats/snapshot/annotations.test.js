import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { readSnapshot } from "../../../src/formats/index.js";
import { stackFrames } from "../../../src/index.js";
import { TRACE_ACTION } from "../../../src/pytorch/snapshot.js";
import { snapshotFrom } from "../../support/snapshots.js";

const start = (name, time_us, device = 0) => ({ stage: "START", name, device, time_us });
const end = (name, time_us, device = 0) => ({ stage: "END", name, device, time_us });

/** Each device's annotations, as "name start-end". */
async function annotated(timesOfDevices, marks) {
  const { devices } = await snapshotFrom({
    segments: [],
    device_traces: timesOfDevices.map((times) => times.map((time_us) => ({ action: "snapshot", time_us }))),
    external_annotations: marks,
  });
  return devices.map(({ annotations }) => annotations.map((a) => `${a.name} ${a.startEvent}-${a.endEvent}`));
}

describe("a snapshot's annotations", () => {
  it.each([
    ["nested ranges", [start("a", 5), start("b", 15), end("b", 25), end("a", 35)], ["a 0-3", "b 1-2"]],
    ["a name inside itself", [start("a", 5), start("a", 15), end("a", 25), end("a", 35)], ["a 0-3", "a 1-2"]],
    ["ranges that cross", [start("a", 5), start("b", 15), end("a", 25), end("b", 35)], ["a 0-2", "b 1-3"]],
    ["a range with no event", [start("a", 12), end("a", 13)], ["a 1-1"]],
    ["a range that is still open", [start("a", 25)], ["a 2-4"]],
    ["ends with no start", [end("inner", 15), end("outer", 35)], ["outer 0-3", "inner 0-1"]],
    ["ranges from before the first event", [start("a", 1), end("a", 2), start("a", 3), end("a", 15)], ["a 0-1"]],
    ["equal times", [start("a", 10), end("a", 20), start("b", 20), end("b", 30)], ["a 0-2", "b 2-3"]],
    ["marks out of order", [end("a", 35), start("a", 15)], ["a 1-3"]],
    ["a change of device inside a range", [start("a", 15, 0), end("a", 35, 1)], ["a 1-3"]],
    ["marks with no time or another stage", [start("a"), { ...start("a", 5), stage: "MIDDLE" }], []],
  ])("reads %s", async (_, marks, expected) => {
    expect(await annotated([[10, 20, 30, 40]], marks)).toEqual([expected]);
  });

  it("gives a range to every device, but for those that have their own of that name", async () => {
    const marks = [start("step", 1), start("part", 5), start("part", 15, 1), end("part", 25), end("part", 35, 1)];
    const times = [10, 20, 30, 40];
    expect(await annotated([times, times], marks)).toEqual([
      ["step 0-4", "part 0-2"],
      ["step 0-4", "part 1-3"],
    ]);
  });

  it("has none where the events have no times", async () => {
    expect(await annotated([[undefined, undefined]], [start("a", 1), end("a", 2)])).toEqual([[]]);
  });

  it("covers exactly the allocations whose stacks are inside the optimizer's step, in a recorded run", async () => {
    const snapshot = await readSnapshot(readFileSync("test/fixtures/pytorch/gpt2-train.pickle.gz"));
    const [{ annotations, events }] = snapshot.devices;
    const steps = annotations.filter(({ name }) => name === "Optimizer.step#AdamW.step");
    expect(steps).toHaveLength(5);
    const wrong = [...events.stack].filter((stack, event) => {
      const inStep = stackFrames(snapshot, stack).some(({ file, name }) => /optim/.test(file) && name === "step");
      return (
        events.action[event] === TRACE_ACTION.alloc &&
        inStep !== steps.some(({ startEvent, endEvent }) => startEvent <= event && event < endEvent)
      );
    });
    expect(wrong).toEqual([]);
  });
});
