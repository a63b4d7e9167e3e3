import { replaySnapshot } from "../../src/index.js";
import { NaiveTorchAllocator } from "../property/models/naive-torch-allocator.js";
import { MIB, snapshotFrom } from "./snapshots.js";

/** `program` gets the allocator, and a way to allocate from a line of its own. */
export function run(program, conditions = {}) {
  let slot = 0;
  const torch = new NaiveTorchAllocator(conditions, () => slot++);
  program(torch, (line, bytes, stream = 0, pool = 0) => {
    torch.frames = [
      { filename: "site-packages/torch/nn/linear.py", name: "forward", line: 1 },
      { filename: "app/model.py", name: "step", line },
    ];
    return torch.allocate(bytes, stream, pool);
  });
  return torch;
}

export const replayOf = async (value, options) => replaySnapshot(await snapshotFrom(value), options).report;

/** 2 MiB pin a segment of 60, so that 70 MiB do not fit in 100. */
export function pinning(torch, allocate) {
  torch.free(allocate(1, 60 * MIB));
  allocate(2, 2 * MIB);
  allocate(3, 70 * MIB);
}

/** One snapshot of these runs, each on the device of its place in the list. */
export function onDevices(...runs) {
  const snapshots = runs.map((torch) => torch?.snapshot() ?? { segments: [], device_traces: [[]] });
  return {
    ...snapshots[0],
    segments: snapshots.flatMap(({ segments }, device) => segments.map((segment) => ({ ...segment, device }))),
    device_traces: snapshots.map(({ device_traces }) => device_traces[0]),
  };
}
