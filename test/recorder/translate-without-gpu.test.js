// How a kernel that did not run is translated. The stand-in logs each pointer with the bytes to its allocation's end.
import { describe, expect, test } from "vitest";
import { runPlan } from "../../dist/index.js";
import { kindsOf } from "../support/no-gpu.js";
import { LEGACY, Program } from "./translate/program.js";

const BYTES = 1024;

function check(write) {
  const p = new Program();
  p.logs.places.push(["without-gpu"], ["inner-pointers"]);
  const buffer = p.alloc(BYTES);
  const kernel = (kind, offset = 0, stream = p.stream()) =>
    p.kernel(stream, { [kind]: [[buffer + offset, BYTES - offset]] });
  write({ p, buffer, kernel });
  const report = p.check();
  const kinds = kindsOf([...report.findings, ...report.warnings]);
  expect(runPlan(report.plan).findings.map(({ kind }) => kind)).toEqual(report.findings.map(({ kind }) => kind));
  return { ...report, kinds };
}

const fillEnd = ({ p, buffer }) => p.fill(p.stream(), buffer + BYTES - 8, 8);

describe("a kernel that is given", () => {
  test("a buffer's start touches it whole, and the finding says so", () => {
    const { findings } = check((scene) => (scene.kernel("writes"), fillEnd(scene)));
    const message = expect.stringMatching(/the kernel did not run, and is taken to touch the whole of a buffer/);
    expect(findings).toMatchObject([{ kind: "race", message }]);
  });

  test("an address inside one gives only a warning", () => {
    expect(check((scene) => (scene.kernel("writes", 8), fillEnd(scene))).kinds).toEqual(["possible-race"]);
  });

  test("the start of a buffer of which a later kernel is given a part, is certain only up to that part", () => {
    const inParts =
      (offset) =>
      ({ p, buffer, kernel }) => {
        kernel("writes");
        p.fill(p.stream(), buffer + offset, 8);
        p.sync();
        kernel("writes", 512);
      };
    expect([504, 512].map((offset) => check(inParts(offset)).kinds)).toEqual([["race"], ["possible-race"]]);
  });

  test.each(["before", "after"])("a buffer is not cut by the parts of one that had its address %s", (when) => {
    const steps = [(scene) => scene.kernel("writes", 512), (scene) => (scene.kernel("writes"), fillEnd(scene))];
    const [first, second] = when === "before" ? steps : steps.toReversed();
    const { kinds } = check((scene) => {
      const { p, buffer } = scene;
      first(scene);
      p.sync();
      p.free(buffer);
      p.alloc(BYTES, { address: buffer });
      second(scene);
    });
    expect(kinds).toEqual(["race"]);
  });

  test("a block's start touches that block alone", () => {
    const withSecondAt =
      (offset) =>
      ({ p, buffer, kernel }) => {
        for (const start of [0, 512]) p.tensor(buffer + start, 512, 0);
        kernel("writes");
        kernel("writes", offset);
      };
    expect([0, 512].map((offset) => check(withSecondAt(offset)).kinds)).toEqual([["race"], []]);
  });

  test("a block, and a negative index, stays within that block", () => {
    const { kinds } = check(({ p, buffer, kernel }) => {
      for (const start of [0, 512]) p.tensor(buffer + start, 512, 0);
      kernel("writes");
      p.kernel(p.stream(), { writes: [[buffer + 512, 512]], mayWrite: [[buffer, 512]], given: [buffer + 512] });
    });
    expect(kinds).toEqual([]);
  });

  test.each([0, 512])("a freed block at byte %i of its pool uses it after its free", (offset) => {
    const { kinds } = check(
      ({ p, buffer, kernel }) => (p.freeTensor(p.tensor(buffer + offset, 256, 0), 0), kernel("writes", offset)),
    );
    expect(kinds).toEqual(["use-after-free"]);
  });

  test("a buffer to read has an uninitialized read only if no byte of it was written", () => {
    const withWritten =
      (bytes) =>
      ({ p, buffer, kernel }) => (p.fill(LEGACY, buffer, bytes), kernel("reads", 0, LEGACY));
    expect([0, 1].map((bytes) => check(withWritten(bytes)).kinds)).toEqual([["uninitialized-read"], []]);
  });
});

test("a guess about a module's variable is kept", () => {
  const { kinds } = check(({ p }) => {
    const variable = p.addresses(64);
    for (const kind of ["writes", "mayWrite"]) p.kernel(p.stream(), { [kind]: [[variable, 64]], given: [] });
  });
  expect(kinds).toEqual(["possible-race"]);
});

test.each([
  ["unsupported cuArrayCreate_v2", "unsupported-call", /^cuArrayCreate is not supported without a GPU, so it failed/],
  ["unsupported cuCtxCreate_v4 an affinity", "unsupported-call", /^cuCtxCreate is not supported .*\(an affinity\)/],
  ["no-ptx scale", "unmeasured-kernel", /the kernel scale has no PTX/],
  ["unseen-pointers scale", "unmeasured-kernel", /the kernel scale loads pointers from memory/],
])("the notice %j is one warning", (text, kind, message) => {
  const { warnings } = check(({ p }) => [1, 2].forEach((place) => p.note("notice", { place }, [], text)));
  expect(warnings).toMatchObject([{ kind, message: expect.stringMatching(message) }]);
});
