import { describe, expect, test } from "vitest";
import { CLEAN, programPath, runSanitized } from "./run-program.js";

describe("with work pending", () => {
  const end = (thread, ending, env) => runSanitized([programPath("end-with-work-pending.js"), thread, ending], env);
  // When Node exits abruptly it frees nothing, and V8's whole heap would count as leaked.
  const ABRUPT = { ASAN_OPTIONS: "detect_leaks=0" };

  test("the process runs out of work", () => expect(end("main", "return")).toMatchObject(CLEAN));

  test("the process exits", () => expect(end("main", "exit", ABRUPT)).toMatchObject(CLEAN));

  test("the process ends by an uncaught error", () => {
    const { status, stderr } = end("main", "throw", ABRUPT);
    expect(stderr).toContain("Thrown on purpose.");
    expect(stderr).not.toMatch(/Sanitizer|runtime error|stand-in driver/);
    expect(status).toBe(1);
  });

  test("the process exits while a worker transfers", () =>
    expect(end("worker", "main-exits", ABRUPT)).toMatchObject(CLEAN));

  test.each(["return", "exit", "throw", "terminate"])("a worker ends by %s, and all it made is freed", (ending) => {
    expect(end("worker", ending)).toEqual({ ...CLEAN, stdout: "5" });
  });

  test("a worker ends while each call of the clean-up fails in turn, and all it made is freed", () => {
    const run = end("worker", "failed-clean-up");
    expect(run).toMatchObject(CLEAN);
    expect(Number(run.stdout)).toBeGreaterThan(50);
  });
});

describe("with a Device that was never closed", () => {
  const end = (ending) => runSanitized([programPath("end-with-a-device.js"), ending]);

  test("the process runs out of work", () => expect(end("main-returns")).toMatchObject(CLEAN));

  test.each(["return", "exit", "terminate"])("a worker ends by %s, and all it made is freed", (ending) => {
    expect(end(ending)).toEqual({ ...CLEAN, stdout: "[]" });
  });
});
