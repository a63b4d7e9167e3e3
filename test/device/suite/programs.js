// Random programs, as a check of how the features combine.
import fc from "fast-check";
import { expect, test } from "vitest";
import { runPlan, simulate } from "../../../src/index.js";
import { delay, kindsOf, ramp } from "./support.js";

const LENGTH = 8;
const MAKERS = [
  ...["device", "managed", "async"].map((kind) => (device, _, stream) => device.zeros("u8", LENGTH, { kind, stream })),
  (device) => device.pinned("u8", LENGTH),
  (device) => device.register("u8", new Uint8Array(LENGTH)),
  (_, arena) => {
    const lease = arena.lease(LENGTH);
    lease.zero();
    return lease;
  },
];

const MOVES = {
  upload: ({ to, stream, value }) => to.upload(ramp(LENGTH, value), { stream }),
  queueUpload: ({ to, stream, value }) => to.queueUpload(ramp(LENGTH, value), { stream }),
  cachedUpload: ({ device, to, stream, value }) =>
    device.cacheUploads(() => to.upload(ramp(LENGTH, value), { stream })),
  fill: ({ to, stream, value }) => to.fill(value, { stream }),
  plainFill: ({ to, value }) => to.fill(value),
  copy: ({ to, from, stream }) => to.view(0, 4).copyFrom(from.view(4), { stream }),
  graph({ device, to, from, stream }) {
    const graph = device.capture(() => to.view(0, 4).copyFrom(from.view(4)));
    graph.launch({ stream });
    graph.free();
  },
  download: ({ to, stream }) => to.download({ stream }),
  downloadAsync: ({ to, stream }) => to.downloadAsync({ stream }),
  synchronize: ({ stream }) => stream.synchronize(),
  wait: ({ device, stream }) => device.stream.wait(stream),
  delay: ({ device, stream }) => delay(device, stream, 0.2),
};

/** The same move on plain arrays, which run every call at once. */
function modelOf(name, to, from, value) {
  if (/upload/i.test(name)) to.set(ramp(LENGTH, value));
  else if (/fill/i.test(name)) to.fill(value);
  else if (name === "copy" || name === "graph") to.set(from.slice(4));
  else if (name === "replace") to.fill(0);
}

const programs = fc.array(
  fc.record({
    name: fc.constantFrom("replace", ...Object.keys(MOVES)),
    one: fc.nat(5),
    other: fc.nat(5),
    lane: fc.nat(3),
    value: fc.nat(3),
  }),
  { maxLength: 30, size: "max" },
);

/** Up to the first finding, each download must give what the model holds. */
async function run(device, program) {
  const streams = [device.stream, device.newStream(), device.newStream({ blocking: true }), device.sharedStream];
  const arena = device.pinnedArena(1024);
  const buffers = MAKERS.map((make) => make(device, arena));
  const model = buffers.map(() => new Uint8Array(LENGTH));
  device.synchronize();
  const ending = buffers.map((_, one) => ({ name: "download", one, other: 0, lane: 0 }));
  for (const { name, one, other, lane, value } of [...program, ...ending]) {
    const stream = streams[lane];
    let seen;
    if (name === "replace") {
      buffers[one].free();
      buffers[one] = MAKERS[other](device, arena, stream);
    } else seen = await MOVES[name]({ device, to: buffers[one], from: buffers[other], stream, value });
    modelOf(name, model[one], model[other], value);
    if (seen && device.findings.length === 0) expect(seen).toEqual(model[one]);
  }
  device.close();
  return device;
}

export function randomPrograms({ open }) {
  const check = (property) => fc.assert(fc.asyncProperty(programs, property), { seed: 3, numRuns: 120 });

  test("with event tracking no program races, and each gives the values of running in order", () =>
    check(async (program) => void (await run(open({ trackEvents: true }), program))));

  test("without it, the findings are the simulator's and the saved plan's, and a clean program is right", async () => {
    const outcomes = new Set();
    await check(async (program) => {
      const options = { findings: "collect" };
      const [device, twin] = [
        await run(open(options), program),
        await run(simulate({ ...options, record: true }), program),
      ];
      const summaryOf = ({ findings }) => findings.map(({ kind, line }) => `${kind} ${line}`);
      expect(summaryOf(device)).toEqual(summaryOf(twin));
      expect(summaryOf(runPlan(twin.toPlan()))).toEqual(summaryOf(twin));
      outcomes.add(kindsOf(device.findings)[0] ?? "clean");
    });
    expect(outcomes).toEqual(new Set(["clean", "race"]));
  });
}
