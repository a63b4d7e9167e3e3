// One valid call of each command, on a file whose names hold escape sequences that would take over a terminal.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatPlan } from "../../../src/index.js";
import { entry, safetensorsFile } from "../../support/checkpoints.js";
import { temporaryFolder } from "../../support/cli.js";
import { buildStandIn } from "../../support/stand-in/index.js";

export const HOSTILE = "\u001b[2J\u009b\u0007\r\u202e";

const racingPlan = () =>
  formatPlan([
    { op: "alloc", id: HOSTILE, bytes: 4, kind: "pinned", site: HOSTILE },
    { op: "stream", id: HOSTILE },
    { op: "fill", to: HOSTILE, value: 1, stream: HOSTILE, site: HOSTILE },
    { op: "read", from: HOSTILE },
  ]);

const checkpoint = () => safetensorsFile({ [HOSTILE]: entry("F32", [1], 0, 4) }, 4);

const lifetimes = () => `id,lower,upper,size,"${HOSTILE}"\n"${HOSTILE}",0,2,512,unused\n`;

function snapshot(bytes = 512) {
  const frames = [{ filename: HOSTILE, name: HOSTILE, line: 1 }];
  const event = (action, size) => ({ action, addr: 2 ** 21, size, stream: 0, frames });
  const allocation = ["alloc", "free_requested", "free_completed"].map((action) => event(action, bytes));
  const trace = [event("segment_alloc", 2 ** 21), ...allocation, event("segment_free", 2 ** 21)];
  return JSON.stringify({ segments: [], device_traces: [trace] });
}

/**
 * `contents` is its file, `flags` its other arguments and `status` its exit code. `json` has fields of its JSON;
 * `sizes` and `outputs` are the flags that take a size or write a file; `gpu` has the flags that make it need one.
 * `written` is some text in the file that it writes, "memtwin" by default. A command that reads two files has
 * `files` in place of `contents`, and tests of its own for bad ones.
 */
export const SAMPLES = {
  run: {
    contents: racingPlan,
    status: 1,
    json: ["findings", "results"],
    colours: true,
    sizes: ["--capacity"],
    gpu: ["--gpu"],
  },
  fuzz: { flags: ["--seed", "1", "--runs", "3"], status: 0, json: ["runs", "failures"], colours: true, gpu: ["--gpu"] },
  shrink: {
    contents: racingPlan,
    status: 0,
    json: ["plan"],
    sizes: ["--capacity"],
    outputs: ["--out"],
    gpu: ["--gpu"],
  },
  view: { contents: racingPlan, status: 0, json: ["out"], sizes: ["--capacity"], outputs: ["--out"] },
  replay: {
    contents: snapshot,
    status: 0,
    json: ["allocations", "peakReservedBytes"],
    colours: true,
    sizes: ["--capacity", "--max-peak"],
    outputs: ["--to-plan"],
  },
  advise: { contents: snapshot, status: 0, json: ["options"], showsNoName: true, colours: true },
  compare: {
    files: { first: () => snapshot(512), second: () => snapshot(1024) },
    flags: ["--batches", "2,4", "--to", "8"],
    status: 0,
    json: ["sites", "predicted", "largestBatch"],
    colours: true,
    sizes: ["--capacity"],
  },
  diff: {
    contents: racingPlan,
    status: 1,
    json: ["agree", "divergences"],
    colours: true,
    sizes: ["--capacity"],
    gpu: [],
  },
  doctor: { status: 0, colours: true, gpu: [] },
  layout: { contents: checkpoint, status: 0, json: ["totalBytes", "tensors"], colours: true, sizes: ["--align"] },
  score: {
    contents: lifetimes,
    status: 0,
    json: ["lowerBoundBytes", "allocators", "notes"],
    colours: true,
    sizes: ["--align"],
  },
  pack: {
    contents: lifetimes,
    status: 0,
    json: ["fits", "outcome", "peakBytes", "lowerBoundBytes", "buffers", "notes"],
    colours: true,
    sizes: ["--capacity", "--align"],
    outputs: ["--out"],
    written: "id,lower,upper,size,offset",
  },
};

/** The arguments and options that run a command's sample in a new folder, with the stand-in for a GPU. */
export function scene(name, { fileName = "sample", contents = SAMPLES[name].contents?.(), env } = {}) {
  const cwd = temporaryFolder();
  if (contents !== undefined) writeFileSync(join(cwd, fileName), contents);
  const files = Object.entries(SAMPLES[name].files ?? {}).map(([which, contentsOf]) => {
    writeFileSync(join(cwd, `${fileName} ${which}`), contentsOf());
    return `${fileName} ${which}`;
  });
  const args = [name, ...(contents === undefined ? files : [fileName]), ...(SAMPLES[name].flags ?? [])];
  return { args, options: { cwd, env: { MEMTWIN_CUDA_LIBRARY: SAMPLES[name].gpu && buildStandIn(), ...env } } };
}
