// The simulator compares and copies a registered array. These tests check that it does no more of that than needed.
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Mirror } from "../../src/device/simulated/mirror.js";
import { PendingRanges } from "../../src/device/simulated/pending-ranges.js";
import { Shadow } from "../../src/device/simulated/shadow.js";
import { simulate } from "../../src/index.js";
import { seeded } from "../property/boundaries.js";
import { closingAfterTest, kindOf, kindsOf, opNamesOf } from "./suite/support.js";

const open = closingAfterTest(simulate);
const MIB = 2 ** 20;
/** Larger than the small pending ranges that are compared at every use (`GLANCE` in mirrors.ts). */
const PAGE = 2048;

function bytesVisitedBy(action) {
  const spies = ["absorb", "show", "ignore"].map((method) => vi.spyOn(Mirror.prototype, method));
  onTestFinished(() => void vi.restoreAllMocks());
  action();
  return spies.flatMap(({ mock }) => mock.calls).reduce((sum, [{ bytes }]) => sum + bytes, 0);
}

describe("cost follows the bytes touched", () => {
  const ACTIONS = {
    "a copy from a part": ({ small, part }) => small.copyFrom(part),
    "a copy to a part": ({ small, part }) => part.copyFrom(small),
    "an upload": ({ mapped }) => mapped.upload(new Uint8Array(64), { offset: 64 }),
    "a download": ({ mapped }) => mapped.download({ offset: 64, length: 64 }),
    "a scope": ({ part }) => part.update((bytes) => bytes[0]++),
    "a fill of a block": ({ mapped, device }) => mapped.block(64, 64).fill(1, { stream: device.stream }),
    "rows far apart": ({ small, mapped }) => small.copyFrom(mapped, { rows: 2, rowLength: 32, fromPitch: MIB / 2 }),
    "a launch": ({ device, small, part }) => device.capture(() => part.copyFrom(small)).launch(),
    "a kernel": ({ device, part }) =>
      device
        .loadModule({ source: "nothing" })
        .kernel("nothing")
        .launch({ grid: 1, block: 1, args: [{ update: part }] }),
  };

  test.each(Object.entries(ACTIONS))("%s and its wait, beside other arrays and other pending work", (_, action) => {
    const device = open();
    const [mapped, busy] = [0, 1].map(() => device.register("u8", new Uint8Array(MIB)));
    for (let index = 0; index < 100; index++) device.register("u8", new Uint8Array(64));
    busy.fill(1, { stream: device.newStream() });
    const setting = { device, mapped, part: mapped.view(128, 64), small: device.zeros("u8", 64) };
    const visited = bytesVisitedBy(() => {
      action(setting);
      device.stream.synchronize();
    });
    expect(visited).toBeGreaterThanOrEqual(64);
    expect(visited).toBeLessThanOrEqual(8 * 64);
  });

  test("work on other buffers visits no array", () => {
    const device = open({ stream: "shared" });
    device.register("u8", new Uint8Array(MIB)).fill(1, { stream: device.newStream() });
    const [one, other] = [device.zeros("u8", 64), device.zeros("u8", 64)];
    const stream = device.newStream();
    const graph = device.capture(() => one.zero({ stream }), { stream });
    const visited = bytesVisitedBy(() => {
      other.copyFrom(one);
      other.download();
      graph.launch();
      stream.synchronize();
    });
    expect(visited).toBe(0);
  });

  test("each of many waits visits only the work that it ends", () => {
    const device = open();
    const mapped = device.register("u8", new Uint8Array(1500 * PAGE));
    const visited = bytesVisitedBy(() => {
      const events = Array.from({ length: 1500 }, (_, page) => {
        mapped.view(page * PAGE, PAGE).fill(1, { stream: device.stream });
        return device.stream.record();
      });
      for (const event of events) event.synchronize();
    });
    // Each byte is visited three times: before the fill, before the wait, and to copy the result into the array.
    expect(visited).toBe(3 * mapped.length);
  });

  test("many changes beside pending work make few ops", () => {
    const device = open({ record: true });
    const array = new Uint16Array(2 ** 14);
    const mapped = device.register("u8", array);
    mapped.view(2 ** 14, 2).toDevice();
    array.fill(1)[2 ** 13] = 0;
    const writes = opNamesOf(device, () => mapped.toDevice()).filter((name) => name === "write");
    expect(writes.length).toBeLessThan(32);
    expect(mapped.download()).toEqual(new Uint8Array(array.buffer));
  });

  test("work that is never waited for is kept in bounded memory", () => {
    const [pending, memory] = [new PendingRanges(), { id: 0 }];
    for (let tick = 1; tick <= 10_000; tick++)
      pending.add({ memory, offset: tick % 3, bytes: 1, isWrite: true, slot: 0, tick });
    const kept = pending.filter(() => true);
    expect(kept.length).toBeLessThan(2000);
    expect(kept.slice(-3).map(({ tick }) => tick)).toEqual([9998, 9999, 10_000]);
  });
});

describe("a racing write to a large range", () => {
  const WAITS = {
    "its stream": ({ stream }) => stream.synchronize(),
    "its event": ({ stream }) => stream.record().synchronize(),
    "a stream that waits for it": ({ device, stream }) => (device.stream.wait(stream), device.stream.synchronize()),
    "the shared stream": ({ device }) => device.sharedStream.synchronize(),
    "a blocking download": ({ other, stream }) => other.download({ stream }),
    "a copy on the host": ({ device, mapped, stream }) =>
      device.pinned("u8", 1).copyFrom(mapped.view(0, 1), { stream }),
    "the next use of those bytes": ({ mapped }) => mapped.view(PAGE).toDevice(),
    "close, even in a capture": ({ device }) => device.capture(() => device.close()),
  };

  test.each(Object.entries(WAITS))("is found once, at %s", (_, wait) => {
    const device = open();
    const array = new Uint8Array(2 * PAGE);
    const [mapped, stream] = [device.register("u8", array), device.newStream({ blocking: true })];
    const other = mapped.view(PAGE).toDevice({ stream });
    array[PAGE] = array[PAGE + 9] = 1;
    expect(kindOf(() => wait({ device, mapped, stream, other }))).toBe("race");
    device.close();
    expect(kindsOf(device.findings)).toEqual(["race"]);
  });

  test("is found at the end of a scope on those bytes, in which the array was used", () => {
    const array = new Uint8Array(2 * PAGE);
    const mapped = open().register("u8", array);
    const inside = () => {
      array[0] = 1;
      mapped.view(PAGE).toDevice();
    };
    expect(kindOf(() => mapped.view(0, PAGE).read(inside))).toBe("race");
  });
});

test("random programs race, and leave bytes, as a page-by-page model says", () => {
  const PAGES = 4;
  const step = fc.record({
    action: fc.constantFrom("poke", "poke", "fill", "copy", "upload", "wait", "wait"),
    page: fc.nat(PAGES - 1),
    at: fc.nat(PAGE - 1),
  });
  const outcomes = new Set();
  const property = fc.property(fc.nat(3), fc.array(step, { maxLength: 16, size: "max" }), (skew, steps) => {
    const device = open({ findings: "collect" });
    const array = new Uint8Array(skew + PAGES * PAGE).subarray(skew);
    const mapped = device.register("u8", array);
    // Each page has a stream of its own, so only the host can race.
    const pages = Array.from({ length: PAGES }, (_, page) => ({
      view: mapped.view(page * PAGE, PAGE),
      own: array.subarray(page * PAGE, (page + 1) * PAGE),
      stream: device.newStream(),
      expected: Buffer.alloc(PAGE),
      isBusy: false,
    }));
    const copies = [];
    let races = false;
    steps.forEach(({ action, page: index, at }, line) => {
      const [page, value] = [pages[index], line + 1];
      const { view, own, stream, expected } = page;
      if (action === "poke") own[at] = expected[at] = value;
      if (action === "upload") view.upload([(expected[at] = value)], { offset: at });
      if (action === "fill") view.fill(expected.fill(value)[0], { stream });
      if (action === "copy") copies.push([view.toDevice({ stream }), Buffer.from(expected)]);
      if (action === "wait") stream.synchronize();
      if (action === "poke" || action === "upload") races ||= page.isBusy;
      else page.isBusy = action !== "wait";
      if (!races) expect(pages.every((each) => each.isBusy || each.expected.equals(each.own))).toBe(true);
    });
    device.synchronize();
    expect(new Set(kindsOf(device.findings))).toEqual(new Set(races ? ["race"] : []));
    if (!races) expect(copies.every(([copy, expected]) => expected.equals(copy.download()))).toBe(true);
    outcomes.add(races);
  });
  fc.assert(property, seeded());
  expect(outcomes.size).toBe(2);
});

test("comparing by words finds the changes that comparing by bytes does, at any alignment", () => {
  const offset = fc.nat(21);
  const property = fc.property(fc.nat(3), offset, fc.array(offset, { maxLength: 3 }), offset, offset, (...values) => {
    const [skew, length, changes, ...ends] = values;
    const array = new Uint8Array(skew + length).subarray(skew);
    const shadow = new Shadow(array);
    for (const at of changes) array[at] = 1;
    const [start, end] = ends.map((at) => Math.min(at, length)).sort((one, other) => one - other);
    const inside = changes.filter((at) => start <= at && at < end);
    expect(shadow.firstChange(start, end)).toBe(Math.min(end, ...inside));
    expect(shadow.endOfChanges(start, end)).toBe(Math.max(start - 1, ...inside) + 1);
  });
  fc.assert(property, seeded());
});
