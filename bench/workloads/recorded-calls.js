// Loops of a Device's calls, with each kind of `record`. It is a program, and under vitest a test.
import { readFileSync } from "node:fs";
import { simulate } from "memtwin";
import { compare } from "../harness/compare.js";

const ROUNDS = 20_000;
const LINES = readFileSync(new URL(import.meta.url), "utf8").split("\n");
const VALUES = new Float32Array(16);

const STEPS = {
  fill: ({ a }) => a.fill(0),
  copyFrom: ({ a, b }) => b.copyFrom(a),
  upload: ({ a }) => a.upload(VALUES),
  launch: ({ a, b, kernel }) => kernel.launch({ grid: 1, block: 16, args: [{ read: a }, { write: b }] }),
  "empty and free": ({ device }) => device.empty("f32", 16).free(),
};

function contender(name, work, record) {
  return {
    name,
    prepare() {
      const written = { last: "" };
      const sink = (text) => (written.last = text);
      const device = simulate({ record: record === "sink" ? sink : record });
      const [a, b] = [device.zeros("f32", 16), device.zeros("f32", 16)];
      return { device, a, b, kernel: device.loadModule({ source: "add" }).kernel("add"), sink, written };
    },
    run(scene) {
      const [step, start] = [STEPS[work], process.cpuUsage()];
      for (let round = 0; round < ROUNDS; round++) step(scene);
      const { user, system } = process.cpuUsage(start);
      return { ...scene, seconds: (user + system) / 1e6 / scene.device.statistics.ops };
    },
    seconds: ({ seconds }) => seconds,
    check({ device, sink, written }) {
      device.close();
      if (record === true) device.toPlan(sink);
      if (!record) return device.statistics.ops > ROUNDS;
      const { site } = JSON.parse(written.last.trimEnd().split("\n").at(-1));
      return LINES[/recorded-calls\.js:(\d+)$/.exec(site)[1] - 1].replaceAll('"', "").startsWith(`  ${work}:`);
    },
  };
}

async function measure() {
  for (const work of Object.keys(STEPS)) {
    const peers = [contender("record: true", work, true), contender("record: sink", work, "sink")];
    await compare({
      work: `${work}: CPU time for an op`,
      subject: contender("no record", work, false),
      peers,
    });
  }
}

if (process.env.VITEST) globalThis.test("recording", measure);
else await measure();
