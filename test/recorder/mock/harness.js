// Builds program.cc on the mocks of NVIDIA's libraries, and plays steps in it under the prebuilt recorder.
import { execFile, spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll } from "vitest";
import { LogReader } from "../../../src/recorder/log/reader.ts";

const here = fileURLToPath(new URL(".", import.meta.url));
const root = join(here, "../../..");
const PREBUILT = join(root, `prebuilds/${process.platform}-${process.arch}`);
/** The fields that every call has, and the signature, which is a hash. */
const UNSHOWN_FIELDS = new Set(["thread", "place", "context", "signature"]);

export const CONTEXT = 0xc0;
/** The handle of the recorder's own device code. */
export const SWEEPER_MODULE = 0xee;
/** Where the program has memory, for the steps to call pinned. */
export const HOST = 2 ** 32;
export const DEVICE = 2 ** 40;
/** Two functions of one module, and one of another. */
export const [KERNEL, SIBLING, STRANGER] = [0x100, 0x101, 0x200];

const LOAD_MODULES = `resource 9 ${CONTEXT} 16; resource 9 ${CONTEXT} 32`;
export const START_CONTEXT = `resource 3 ${CONTEXT}; cuCtxSetCurrent ${CONTEXT}; ${LOAD_MODULES}`;
export const END_CONTEXT = `resource 4 ${CONTEXT}`;
export const PIN = `cuMemHostAlloc [${HOST}] 8192 0u`;

export const launch = ({ kernel = KERNEL, stream = 7, blocks = 1, pointer = DEVICE } = {}) =>
  `cuLaunchKernel ${kernel} ${blocks}u 1u 1u 32u 1u 1u 0u ${stream} [[${pointer}] [0 0]] 0`;

export const stepsOf = (script) => script.split(";").map((step) => step.trim());

/** As "copy to=1 bytes=4 [5,6]", without the fields that are 0. */
function lineOf({ action, fields, tail }) {
  const shown = Object.entries(fields).filter(([name, value]) => value && !UNSHOWN_FIELDS.has(name));
  return [action, ...shown.map((field) => field.join("=")), ...(tail.length > 0 ? [`[${tail}]`] : [])].join(" ");
}

class Run {
  constructor(logs, { status, signal, stdout, stderr }) {
    Object.assign(this, { logs, end: signal ?? status, printed: stdout.split("\n").filter(Boolean), stderr });
  }

  read(ending) {
    const name = readdirSync(this.logs).find((file) => file.endsWith(ending));
    const reader = new LogReader(join(this.logs, name));
    const entries = [...reader];
    reader.close();
    return Object.assign(entries, { cutShortBy: reader.cutShortBy });
  }

  all = (action) => this.read(".calls").filter((entry) => entry.action === action);

  /** The calls, after the entry `process`. */
  get lines() {
    return this.read(".calls").slice(1).map(lineOf);
  }

  /** Each has groups of: node, kind, address, bytes, runs, pitch. */
  get footprints() {
    const groupsOf = (tail) => Array.from({ length: tail.length / 6 }, (_, at) => tail.slice(6 * at, 6 * at + 6));
    const footprints = this.read(".touches").filter(({ action }) => action === "footprint");
    return footprints.map(({ fields, tail }) => ({ ...fields, groups: groupsOf(tail) }));
  }
}

export function mockProgram() {
  const folder = mkdtempSync(join(tmpdir(), "memtwin-mock-"));
  const flags = ["-std=c++17", "-Wall", "-Wextra", "-fPIC", "-pthread", `-I${root}/native/recorder`];
  const compile = (...more) => promisify(execFile)(process.env.CXX || "c++", [...flags, ...more], { cwd: folder });
  const rpath = "-Wl,--disable-new-dtags,-rpath,$ORIGIN";

  beforeAll(async () => {
    const library = (name, source) => compile("-shared", `-Wl,-soname,${name}`, "-o", name, join(here, source), "-ldl");
    await Promise.all([
      library("libcuda.so.1", "driver.cc"),
      library("libsanitizer-public.so", "sanitizer.cc"),
      compile("-g", "-c", join(here, "program.cc")),
    ]);
    await compile("-o", "program", "program.o", "libcuda.so.1", "libsanitizer-public.so", rpath);
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  const path = join(folder, "program");
  const sanitizer = join(folder, "libsanitizer-public.so");

  /** Plays steps with semicolons between them, after `start`. */
  function play(script, { start = `init; ${START_CONTEXT}`, env = {} } = {}) {
    const logs = mkdtempSync(join(folder, "logs-"));
    const variables = {
      CUDA_INJECTION64_PATH: join(PREBUILT, "libmemtwin-recorder.so"),
      LD_PRELOAD: join(PREBUILT, "libmemtwin-preload.so"),
      MEMTWIN_SANITIZER_LIBRARY: sanitizer,
      MEMTWIN_LOG_FOLDER: logs,
      MEMTWIN_PATCHES: "patches",
      MEMTWIN_SWEEPER: "sweeper",
      ...env,
    };
    const options = { cwd: folder, env: variables, encoding: "utf8", timeout: 60_000, killSignal: "SIGKILL" };
    return new Run(logs, spawnSync(path, stepsOf(`${start}; ${script}`), options));
  }

  return { path, sanitizer, play };
}
