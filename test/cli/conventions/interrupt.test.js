// The driver frees a process's GPU memory when it ends, so Ctrl-C frees the GPU if it ends every process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { CLI_PATH } from "../../support/cli.js";
import { scene } from "./samples.js";

/** More than a pipe holds, so once it has all been written, the command must have started reading. */
const UNFINISHED_PLAN = `{"memtwin":1}\n${'{"op":"sync"}\n'.repeat(100_000)}`;

test.each([
  ["run", "--gpu"],
  ["diff", "--capacity=1GiB"],
  ["shrink", "--out=short.jsonl"],
  ["pack", "--out=offsets.csv"],
  ["view", "--out=page.html"],
])("Ctrl-C ends %s %s quietly, and leaves no file", async (name, flag) => {
  const { cwd, env } = scene(name).options;
  const child = spawn(process.execPath, [CLI_PATH, name, "-", flag], { cwd, env: { ...process.env, ...env } });
  onTestFinished(() => child.kill("SIGKILL"));
  expect(await new Promise((resolve) => child.stdin.write(UNFINISHED_PLAN, resolve))).toBeFalsy();
  child.kill("SIGINT");
  const [stdout, stderr, exit] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  expect({ stdout, exit }).toEqual({ stdout: "", exit: [null, "SIGINT"] });
  expect(stderr).not.toMatch(/error|\n\s+at /i);
  expect(readdirSync(cwd)).toEqual(["sample"]);
});
