import { EventEmitter, once } from "node:events";
import { readFile } from "node:fs/promises";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { delay, kindOf, kindsOf, opNamesOf } from "./support.js";

const plainSleep = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
const first = (buffer) => buffer.read(([byte]) => byte);

export function waits({ open: openAsItIs }) {
  // On a GPU, waits are held back only if `holdWaits` asks for it.
  function open(options) {
    const asItIs = openAsItIs(options);
    const device = asItIs.backend === "gpu" ? openAsItIs({ holdWaits: 250, ...options }) : asItIs;
    const source = device.from("u8", [7]);
    const request = (stream = device.stream) => {
      const out = device.pinned("u8", 1);
      const queue = () => out.copyFrom(source, { stream });
      return { out, queue, fetch: async () => void (queue(), await stream.whenDone()) };
    };
    return { device, request, ...request() };
  }

  const ANYTHING_ELSE = {
    "a value": () => null,
    "an immediate": () => setImmediate(),
    "a timer of 0 ms": () => plainSleep(0),
    "a timer of 120 ms": () => sleep(120),
    "three timers": () => sleep(2).then(() => plainSleep(2).then(() => sleep(2))),
    "a file": () => readFile(new URL(import.meta.url)),
    "another stream, which is slower": (device) => {
      const other = device.newStream();
      delay(device, other);
      return other.whenDone();
    },
  };

  describe.each(Object.entries(ANYTHING_ELSE))("a read that awaits %s in place of its wait is a race", (_, other) => {
    test("after an async function that nobody awaits", async () => {
      const { device, out, fetch } = open();
      const forgotten = fetch();
      await other(device);
      expect(kindOf(() => first(out))).toBe("race");
      await forgotten;
      expect(first(out)).toBe(7);
    });
  });

  test("so it is if that function queues its work only later", async () => {
    const { out, fetch } = open();
    const forgotten = setImmediate().then(fetch);
    await sleep(30);
    expect(kindOf(() => first(out))).toBe("race");
    await forgotten;
  });

  test.each(
    Object.entries({
      "an earlier event of the same stream": (device) => {
        const event = device.stream.record();
        return () => event.whenDone();
      },
      "a step on another stream that began first": (device) => {
        const step = (async () => void (await device.newStream().whenDone()))();
        return () => step;
      },
      "a callback on another stream": (device) => () => device.callback(() => {}, { stream: device.newStream() }),
    }),
  )("so it is if what is awaited is %s", async (_, begin) => {
    const { device, out, fetch } = open();
    const other = begin(device);
    const forgotten = fetch();
    await other();
    expect(kindOf(() => first(out))).toBe("race");
    await forgotten;
  });

  test("so it is if the forgotten function polls", async () => {
    const { device, out, queue } = open();
    queue();
    const event = device.stream.record();
    const forgotten = (async () => {
      while (!event.query()) await sleep(1);
    })();
    await sleep(30);
    expect(kindOf(() => first(out))).toBe("race");
    await forgotten;
    expect(first(out)).toBe(7);
  });

  test("to catch a wait's failure is not to await it, however long the program sleeps", async () => {
    const { device, out, queue } = open({ holdWaits: 0 });
    queue();
    const caught = device.stream.whenDone().catch(() => "failed");
    await sleep(20);
    expect(kindOf(() => first(out))).toBe("race");
    expect([await caught, first(out)]).toEqual([undefined, 7]);
  });

  test.each([0, 1])("one request's wait does not cover another's missing one (order %i)", async (order) => {
    const { request } = open();
    const [careful, careless] = [request(), request()];
    const flows = [
      async () => (await sleep(3), await careful.fetch(), kindOf(() => first(careful.out))),
      async () => (careless.queue(), await sleep(40), kindOf(() => first(careless.out))),
    ];
    const kinds = await Promise.all((order ? flows.toReversed() : flows).map((flow) => flow()));
    expect(order ? kinds.toReversed() : kinds).toEqual([undefined, "race"]);
  });

  test("nor does a later wait on the same stream cover what an earlier one left out", async () => {
    const { device, request, out, queue } = open();
    const early = device.stream.whenDone();
    queue();
    const flows = [early.then(() => kindOf(() => first(out))), request().fetch()];
    expect(await Promise.all(flows)).toEqual(["race", undefined]);
  });

  test.each(
    Object.entries({
      "a function that awaits it": (fetch) => fetch(),
      "Promise.all, beside a timer": (fetch) => Promise.all([fetch(), sleep(5)]),
      "Promise.race, against a time limit": (fetch) => Promise.race([fetch(), sleep(5000, null, { ref: false })]),
      "a flag that is polled": async (fetch) => {
        let isDone = false;
        void fetch().then(() => (isDone = true));
        while (!isDone) await plainSleep(1);
      },
      "a flag that is polled at each turn": async (fetch) => {
        let isDone = false;
        void fetch().then(() => (isDone = true));
        while (!isDone) await setImmediate();
      },
      "an emitter": (fetch) => {
        const emitter = new EventEmitter();
        void fetch().then(() => emitter.emit("done"));
        return once(emitter, "done");
      },
    }),
  )("a wait that reaches the reader through %s is no race", async (_, through) => {
    const { out, fetch } = open();
    await through(fetch);
    expect(first(out)).toBe(7);
  });

  test("a long time limit, a heartbeat and a ticking loop do not hold a run of waits up", async () => {
    const { fetch } = open();
    const [limit, heartbeat] = [setTimeout(() => {}, 60_000), setInterval(() => sleep(15), 20)];
    let [isRunning, ticks] = [true, 0];
    const tick = () => isRunning && (ticks++, setTimeout(tick, 20));
    tick();
    const loop = (async () => {
      while (isRunning) await sleep(20);
    })();
    for (let step = 0; step < 300; step++) await fetch();
    isRunning = false;
    for (const timer of [limit, heartbeat]) clearTimeout(timer);
    await loop;
    expect(ticks).toBeLessThan(150);
  });

  test("a time limit that no promise waits for does not expire for a wait's sake", async () => {
    const { fetch } = open({ holdWaits: 20_000 });
    const expired = vi.fn();
    const limit = setTimeout(expired, 10_000);
    await fetch();
    clearTimeout(limit);
    expect(expired).not.toHaveBeenCalled();
  });

  test("a timer that is refreshed for ever hangs no wait", async () => {
    const { out, fetch } = open();
    const refreshed = setTimeout(() => {}, 30);
    const feeder = setInterval(() => refreshed.refresh(), 1);
    await fetch();
    for (const timer of [refreshed, feeder]) clearTimeout(timer);
    expect(first(out)).toBe(7);
  });

  test("a wait ends under fake timers, and while newer ones keep coming", async () => {
    const { device, fetch } = open();
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const other = device.newStream();
    let isDone = false;
    void fetch().then(() => (isDone = true));
    while (!isDone) await other.whenDone();
    expect(device.findings).toEqual([]);
  });

  test("waits that nobody awaits do not pile up their events", async () => {
    const { device, queue } = open({ record: true });
    const unawaited = [];
    const ops = opNamesOf(device, () => {
      for (let step = 0; step < 200; step++) {
        queue();
        unawaited.push(device.stream.whenDone());
        device.synchronize();
      }
    });
    expect(ops.filter((op) => op === "destroy").length).toBeGreaterThan(130);
    await Promise.all(unawaited);
  });

  test("a query orders nothing until it says done, and a poll ends", () => {
    const { device, out, queue } = open();
    delay(device);
    queue();
    const event = device.stream.record();
    expect([event.query(), kindOf(() => first(out))]).toEqual([false, "race"]);
    while (!event.query());
    expect([first(out), event.query()]).toEqual([7, true]);
  });

  test("on the simulator, a poll ends even if it records a new event each time", ({ skip }) => {
    const { device, out, queue } = open();
    skip(device.backend === "gpu", "A GPU may never be so quick.");
    queue();
    const answers = Array.from({ length: 4 }, () => device.stream.record().query());
    expect([answers, first(out)]).toEqual([[false, false, false, true], 7]);
  });

  test("a query is true at once after a wait, and is illegal in a capture", () => {
    const { device } = open();
    const event = device.stream.record();
    device.synchronize();
    expect(event.query()).toBe(true);
    expect(kindOf(() => device.capture(() => event.query()))).toBe("illegal-in-capture");
  });

  test("streams and events leak until they are freed, even one that a wait still holds", () => {
    const device = openAsItIs();
    const stream = device.newStream({ name: "side" });
    const [kept, freed] = [stream.record(), stream.record()];
    void [freed.whenDone(), device.whenDone(), device.sharedStream, device.stream.wait(stream)];
    freed.free();
    expect(device.leaks().map(({ message }) => message)).toEqual([
      expect.stringContaining(`stream "${stream.name}"`),
      expect.stringContaining(`event "${kept.name}"`),
    ]);
    stream.free();
    expect(kindsOf(device.close())).toEqual(["leak"]);
  });
}
