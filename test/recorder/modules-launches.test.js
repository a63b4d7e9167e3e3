// What the stand-in says that a launch touches. The module is made up here, so no reading of PTX decides a result.
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { DRIVER_STAND_IN } from "../../dist/recorder/launch/prebuilt.js";
import { moduleReply } from "../../dist/recorder/modules/messages.js";
import { USE } from "../../dist/recorder/modules/module.js";

const fixture = (name) => fileURLToPath(new URL(`../fixtures/modules/${name}`, import.meta.url));
const { reads, writes, atomics, unknown, signals, readsBeyond, writesBeyond, below } = USE;

/** It takes an address and an int. */
const kernel = (name, use, { shift, variables = {}, basis = "ptx" } = {}) => ({
  name,
  basis,
  parameters: [
    { offset: 0, bytes: 8 },
    { offset: 8, bytes: 4 },
  ],
  pointers: [{ offset: 0, use, shift }],
  variables: new Map(Object.entries(variables)),
  sharedBytes: 0,
});
const variable = (name, bytes) => ({ name, bytes, align: 8, isManaged: false, initial: new Uint8Array() });
const MODULE = {
  variables: [variable("word", 8), variable("array", 64)],
  kernels: [
    ...Object.entries({ reads, writes, atomics, unknown }).map(([name, use]) => kernel(name, use)),
    kernel("readsAndAtomics", reads | atomics),
    kernel("readsAndUnknown", reads | unknown),
    kernel("writesBelow", writes | below),
    kernel("gathersBelow", reads | readsBeyond | below),
    kernel("polls", reads | signals),
    kernel("gathers", reads | readsBeyond),
    kernel("scatters", reads | writesBeyond),
    kernel("shifted", writes, { shift: { offset: 8, bytes: 4, scale: 4 } }),
    kernel("named", writes, { basis: "name" }),
    kernel("readsVariables", 0, { variables: { word: reads | writesBeyond, array: reads } }),
    kernel("writesVariables", 0, { variables: { word: writes, array: writes } }),
  ],
};

const folder = mkdtempSync(join(tmpdir(), "memtwin-"));
const server = createServer((socket) => {
  let request = "";
  socket.on("data", (chunk) => (request += chunk).endsWith("any text") && socket.end(moduleReply(MODULE)));
});

beforeAll(async () => {
  execFileSync("g++", ["-std=c++17", "-shared", "-fPIC", fixture("listener.cc"), "-o", join(folder, "listener.so")]);
  await once(server.listen(join(folder, "modules.socket")), "listening");
});

afterAll(() => (server.close(), rmSync(folder, { recursive: true })));

async function saidDuring(statements) {
  const env = { ...process.env, MEMTWIN_RECORDER: join(folder, "listener.so"), MEMTWIN_LOG_FOLDER: folder };
  const words = [fixture("launches.py"), DRIVER_STAND_IN, statements];
  const { stdout } = await promisify(execFile)("python3", words, { env, timeout: 20_000 });
  const starts = Array.from(stdout.matchAll(/^name (\w+) (\d+)$/gm), ([, label, start]) => [label, Number(start)]);
  const named = (_, address) => {
    const [label, start] = starts.filter(([, start]) => start <= address).sort((one, other) => other[1] - one[1])[0];
    return address > start ? `${label}+${address - start}` : label;
  };
  return stdout
    .replace(/^name .*\n/gm, "")
    .replace(/@(\d+)/g, named)
    .trim()
    .replaceAll("\n", ", ");
}

test.each([
  ["launch('reads', device('a'))", "read a 1000"],
  ["launch('writes', device('a') + 100)", "write a+100 900"],
  ["launch('atomics', device('a'))", "atomic a 1000"],
  ["launch('readsAndAtomics', device('a'))", "write a 1000"],
  ["launch('unknown', device('a'))", "may-write a 1000"],
  ["launch('readsAndUnknown', device('a'))", "read a 1000, may-write a 1000"],
  ["launch('polls', device('a')); launch('polls', pinned('b'))", "read a 1000, may-read b 1000"],
  ["a = device('a'); launch('named', a); launch('named', a)", "no-ptx named, write a 1000, write a 1000"],

  ["launch('writesBelow', device('a'))", "write a 1000"],
  ["launch('writesBelow', device('a') + 100)", "write a+100 900, may-write a 100"],
  ["launch('writesBelow', device('a') + 1000)", "may-write a 1000"],
  [
    "launch('gathersBelow', holding(device('t'), device('a'), device('b')) + 8)",
    "read t+8 992, may-read t 8, may-read b 1000, may-read a 1000",
  ],

  ["launch('shifted', device('a'), 10)", "write a+40 960"],
  ["launch('shifted', device('a') + 80, -10)", "write a+40 960"],
  ["launch('shifted', device('a'), 250)", "write a 1000"],

  ["launch('writes', 0); launch('writes', 12345); launch('writes', 2**63)", ""],
  ["launch('writes', free(device('a')))", "unreachable a 1"],
  ["launch('unknown', free(device('a')))", ""],
  ["launch('reads', device('a') + 1000)", ""],
  ["launch('reads', device('a') + 1001)", "unreachable a+1001 1"],
  ["a, b = device('a', 1024), device('b', 1024); launch('reads', free(b))", "unreachable b 1"],

  ["a = device('a'); launch('scatters', holding(device('t'), a + 8, 7, a + 4))", "read t 1000, may-write a+4 996"],
  [
    "launch('gathers', holding(device('t'), holding(device('u'), device('a'))))",
    "read t 1000, may-read u 1000, may-read a 1000",
  ],
  [
    "t, a, b = device('t'), device('a'), device('b'); holding(t, a, b); free(a); launch('gathers', t)",
    "read t 1000, may-read b 1000, may-read a 1",
  ],
  ["launch('gathers', holding(device('t'), device('a', 2**30)))", "read t 1000, may-read a 1073741824"],
  ["t = device('t'); launch('gathers', t); launch('gathers', t)", "unseen-pointers gathers, read t 1000, read t 1000"],
  [
    "launch('gathers', holding(device('t', 2**20), device('a')))",
    "unseen-pointers gathers, read t 1048576, may-read a 1000",
  ],
  [
    "t = holding(device('t'), device('a')); launch('writes', t); launch('gathers', t)",
    "write t 1000, unseen-pointers gathers, read t 1000, may-read a 1000",
  ],

  ["variable('word'); variable('array'); launch('writesVariables')", "write word 8, write array 64"],
  [
    "holding(variable('word'), device('a')); variable('array'); launch('readsVariables')",
    "read word 8, read array 64, may-write a 1000",
  ],
])("%s", async (statements, said) => {
  expect(await saidDuring(statements)).toBe(said);
});
