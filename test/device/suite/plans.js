import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runPlan } from "../../../src/index.js";
import { expectBadInput, launchAdd, opsOf } from "./support.js";

export function plans({ open }) {
  test("each op's site is the line that called", () => {
    const device = open({ record: true });
    const sites = opsOf(device, () => device.zeros("u8", 4, { name: "marker" })).map(({ site }) => site);
    const line =
      1 +
      readFileSync(new URL(import.meta.url), "utf8")
        .split("\n")
        .findIndex((text) => text.includes("marker"));
    expect(sites).toEqual(Array(2).fill(`test/device/suite/plans.js:${line}`));
    expectBadInput(() => open().toPlan(), /record: true/);
  });

  test("a saved plan has the program's findings, leaks and values", async () => {
    const device = open({ record: true, findings: "collect" });
    const stream = device.newStream();
    const arena = device.pinnedArena(64);
    const lease = arena.lease(8);
    const buffer = device.empty("u8", 8);
    lease.write((bytes) => bytes.set([1, 2, 3, 4, 5, 6, 7, 8]));
    buffer.copyFrom(lease);
    buffer.queueUpload([9], { offset: 0 });
    await buffer.downloadAsync();
    const [{ op }] = opsOf(device, () => buffer.download());
    const readLine = device.toPlan().split("\n").length - 1;

    const graph = device.capture(() => launchAdd(device, buffer.as("f32"), lease.as("f32"), 1));
    graph.launch({ stream });
    lease.download();
    lease.free();
    graph.launch();
    arena.lease(4).download();
    buffer.view(9);
    const expected = [...device.findings, ...device.close()];

    const report = runPlan(device.toPlan(), { leaks: true });
    const summaryOf = (findings) => findings.map(({ kind, line }) => `${kind} ${line}`).sort();
    expect(summaryOf(report.findings)).toEqual(summaryOf(expected));
    expect(new Set(expected.map(({ kind }) => kind))).toEqual(
      new Set(["race", "stale-graph", "uninitialized-read", "out-of-bounds", "leak"]),
    );
    expect([op, report.results.find(({ line }) => line === readLine).hex]).toEqual(["read", "0902030405060708"]);
  });
}
