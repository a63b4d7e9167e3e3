import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { parsePlan } from "../../src/core/plan/reader.js";
import { InputError, LimitError } from "../../src/core/support/errors.js";
import { withGpuWitness } from "../../src/native-executor/compare/on-gpu.js";
import { Gpu } from "../../src/native-executor/gpu.js";
import { planDigest, recordingText } from "../../src/native-executor/recordings/format.js";
import { readRecording } from "../../src/native-executor/recordings/read.js";
import { recordWitness } from "../../src/native-executor/recordings/record.js";
import { compareWithRecording } from "../../src/native-executor/recordings/replay.js";
import { seededChoices } from "../../src/testing/plans/choices.js";
import { planOf } from "../../src/testing/plans/numbering.js";
import { CASES } from "../support/cases.js";
import { corrupting, EVERY_OP_TEXT, RECORDING_PATH } from "../support/executor-behaviour.js";
import { alloc, fill, read, write } from "../support/plans.js";
import { useStandIn } from "../support/stand-in/index.js";

const TEXT = readFileSync(RECORDING_PATH, "utf8");
const EVERY_OP = parsePlan(EVERY_OP_TEXT);
const readText = (text) => readRecording(new TextEncoder().encode(text));
const corpus = await readText(TEXT);

describe("the corpus, a version 1 recording from a real GPU", () => {
  const textOf = (name) => CASES.find(({ path }) => basename(path) === name)?.text() ?? EVERY_OP_TEXT;

  test("names its GPU and driver", () => {
    expect(corpus.gpu).toMatchObject({ name: "NVIDIA H200", driverVersion: "580.178.04" });
    expect(corpus.plans).toHaveLength(37);
    expect(recordingText(corpus)).toBe(TEXT);
  });

  test.each(corpus.plans)("$name agrees with the simulator on every recorded byte", ({ name, pieces, addresses }) => {
    expect(compareWithRecording(corpus, parsePlan(textOf(name)))).toMatchObject({
      divergences: [],
      comparedBytes: [...pieces.values()].reduce((total, { bytes }) => total + bytes, 0),
      checkedAddresses: addresses.size,
    });
  });

  test.each([
    [
      "a byte",
      /"hex":"00013412/,
      '"hex":"00013413',
      { kind: "bytes", line: 55, offset: 3, expected: 0x12, actual: 0x13 },
    ],
    ["a digest", /"digest":"\w+/, `"digest":"${"0".repeat(64)}`, { kind: "bytes", line: 47, buffer: "large" }],
    ["an address", /00"}/, '04"}', { kind: "misaligned-address", line: 6 }],
    [
      "two addresses",
      /("address":"\w+")}\n(.*)"address":"\w+"/,
      "$1}\n$2$1",
      { kind: "overlapping-addresses", line: 7 },
    ],
    ["a lost piece", /{"of":.*\n/, "", { kind: "unrecorded", line: 33 }],
    ["a lost address", /{"op":.*\n/, "", { kind: "unrecorded", line: 6 }],
    ["an error past the last op", /{"op":/, '{"op":999,"error":"late"}\n$&', { kind: "driver-error", message: "late" }],
  ])("would show %s that differed", async (_, pattern, replacement, divergence) => {
    const changed = await readText(TEXT.replace(pattern, replacement));
    expect(compareWithRecording(changed, EVERY_OP)).toMatchObject({ agree: false, divergences: [divergence] });
  });
});

describe("a plan's digest", () => {
  test("ignores how the file is laid out", () => {
    const text = EVERY_OP_TEXT.replaceAll("\n", "\r\n\r\n").replace(
      '{"op":"sync"}',
      '{ "site": "a.ts:1", "op": "sync" }',
    );
    expect(compareWithRecording(corpus, parsePlan(text)).agree).toBe(true);
    expect(planDigest(planOf([{ bytes: 1, id: "a", op: "alloc" }]))).toBe(planDigest(planOf([alloc("a", 1)])));
  });

  test("covers the keys inside a range, in any order", () => {
    const digestOf = (range) => planDigest(planOf([{ op: "call", reads: [range] }]));
    expect(digestOf({ of: "a", offset: 4 })).toBe(digestOf({ offset: 4, of: "a" }));
    expect(digestOf({ of: "a", offset: 4 })).not.toBe(digestOf({ of: "a", offset: 8 }));
    expect(digestOf({ of: "a" })).not.toBe(digestOf({ of: "b" }));
  });

  test.each([
    ['"value":7', '"value":8'],
    ['["scratch","registered"]', '["registered","scratch"]'],
    ['"memtwin":1', '"memtwin":1,"capacity":1000000'],
  ])("changes with %s", (old, replacement) => {
    const plan = parsePlan(EVERY_OP_TEXT.replace(old, replacement));
    expect(() => compareWithRecording(corpus, plan)).toThrow(/does not hold this plan/);
  });
});

describe("recording", () => {
  const standIn = useStandIn();

  /** Records as the command does, except that it accepts the stand-in driver. */
  async function recordAndReplay(plan, options = {}) {
    const gpu = new Gpu();
    onTestFinished(() => gpu.close());
    const { comparison, recorded } = withGpuWitness(gpu, options, (witness) => recordWitness(witness, plan, "plan"));
    const recording = await readText(recordingText({ gpu: gpu.info, plans: [recorded] }));
    return [comparison, compareWithRecording(recording, plan)];
  }

  test("keeps the GPU's byte, not the simulator's", async () => {
    const [live, replayed] = await recordAndReplay(planOf([alloc("a", 4), write("a", "01020304")]), {
      wrap: corrupting(3, 2),
    });
    expect(replayed).toEqual(live);
    expect(replayed.divergences).toMatchObject([{ offset: 2, actual: 0xfc }]);
  });

  test("tells which block of a large buffer differs", async () => {
    const plan = planOf([alloc("a", 3 * 2 ** 20), { op: "write", to: "a", seed: 1 }]);
    const [, replayed] = await recordAndReplay(plan, { wrap: corrupting(3, 2 ** 20 + 9) });
    expect(replayed.divergences).toMatchObject([{ kind: "bytes", offset: 2 ** 20 }]);
  });

  test("keeps a driver's error", async () => {
    standIn.set({ fail: { call: "cuMemsetD8Async", nth: 2 } });
    const [live, replayed] = await recordAndReplay(
      planOf([alloc("a", 4), fill("a", 1), read("a"), fill("a", 2), read("a")]),
    );
    expect(replayed).toEqual(live);
    expect(replayed).toMatchObject({ comparedBytes: 4, divergences: [{ kind: "driver-error", line: 5 }] });
  });
});

describe("reading", () => {
  test.each([
    ["gzipped", gzipSync(TEXT)],
    ["as UTF-16", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
    [
      "with a byte-order mark, CRLF, blank lines and no last line end",
      Buffer.from(`\ufeff${TEXT.trim().replaceAll("\n", "\r\n\r\n")}`),
    ],
  ])("a recording saved %s is the same", async (_, bytes) => {
    expect(await readRecording(bytes)).toEqual(corpus);
  });

  test.each([
    ["", /is empty/],
    [EVERY_OP_TEXT, /not a recording/],
    [TEXT.replace('"memtwinRecording":1', '"memtwinRecording":2'), /version 2.*Update memtwin/],
    [TEXT.replace('{"end":true}', ""), /cut off/],
    [TEXT + TEXT, /after its end/],
    [TEXT.replace('"hex":"', '"hex":"00'), /damaged/],
    ["[".repeat(2 ** 21), LimitError],
  ])("bad recording %# is refused", async (text, complaint) => {
    await expect(readText(text)).rejects.toThrow(complaint);
  });

  test("a mutated recording gives a comparison or a clear error", async () => {
    const short = `${TEXT.slice(0, TEXT.indexOf('{"plan":"mamba'))}{"end":true}`;
    const outcomes = new Set();
    for (let round = 0; round < 400; round++) {
      const choices = seededChoices(1, round);
      const at = choices.below(short.length);
      const junk = choices.pick(["", "9", "-", "f", "1e400", "null", '"', "\n", "[", "{}", "\0"]);
      try {
        const recording = await readText(short.slice(0, at) + junk + short.slice(at + choices.below(3)));
        outcomes.add(compareWithRecording(recording, EVERY_OP).agree);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        outcomes.add("refused");
      }
    }
    expect(outcomes).toEqual(new Set([true, false, "refused"]));
  });
});
