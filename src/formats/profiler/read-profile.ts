import { InputError } from "../../core/support/index.js";
import type { DeviceTrace, Snapshot } from "../../pytorch/snapshot.js";
import { annotator } from "../snapshot/annotations.js";
import { indexIn, MAX_STREAMS } from "../snapshot/folder.js";
import { eventsOf, finalSegments } from "./device-trace.js";
import { marksOf } from "./marks.js";
import { movesOf } from "./moves.js";
import { nestingOf } from "./nesting.js";
import type { Records } from "./records.js";
import { reserveOf } from "./segments/reserve.js";
import { launchStreams } from "./streams.js";

function whyNoMemory({ hasCpuMemory, otherDeviceType }: Records): string {
  if (otherDeviceType !== undefined)
    return `The profiler trace has memory events of a device of type ${otherDeviceType}, and memtwin reads those of CUDA, ROCm and XPU.`;
  if (hasCpuMemory) {
    return (
      "The profiler trace has memory events for the CPU only. Profile a run on a GPU, with PyTorch's own allocator: " +
      "backend:cudaMallocAsync and pluggable allocators report nothing to the profiler."
    );
  }
  return "The profiler trace has no [memory] events. Record it with torch.profiler.profile(profile_memory=True).";
}

/** The snapshot that a profiler trace's events amount to. */
export function snapshotOfProfile(records: Records): Snapshot {
  const { calls, memory } = records;
  if (memory.length === 0) throw new InputError(whyNoMemory(records));
  const { start, end } = calls.columns;
  const { time, device: deviceOf, allocated, reserved, address, bytes } = memory.columns;
  // Of two calls that start together, the longer is the outer one.
  const callOrder = calls.rowsSortedBy((one, other) => start[one] - start[other] || end[other] - end[one]);
  const memoryOrder = memory.rowsSortedBy((one, other) => time[one] - time[other]);
  const nesting = nestingOf(records, callOrder, memoryOrder);
  const streams = launchStreams(records, nesting, callOrder);
  const annotationsOf = annotator(marksOf(records, callOrder));
  const streamIndices = new Map([[0, 0]]);
  const indexOf = (stream: number): number => indexIn(streamIndices, stream, MAX_STREAMS, "stream");

  function traceOf(device: number): DeviceTrace {
    const moves = movesOf(
      records,
      memoryOrder.filter((row) => deviceOf[row] === device),
    );
    const [first] = moves.rows;
    const firstAllocatedBytes = allocated[first] - (Number.isNaN(address[first]) ? 0 : bytes[first]);
    const totals = {
      peakAllocatedBytes: moves.rows.reduce((most, row) => Math.max(most, allocated[row]), firstAllocatedBytes),
      peakReservedBytes: moves.rows.reduce((most, row) => Math.max(most, reserved[row]), 0),
      gaps: moves.gaps,
    };
    const reserve = reserveOf(moves, streams, totals.peakReservedBytes);
    const { rows, ...events } = eventsOf(moves, reserve, nesting, indexOf);
    const annotations = annotationsOf(
      device,
      new Float64Array(rows.length).map((_, event) => time[rows[event]]),
    );
    return { device, events, segments: finalSegments(moves, reserve, nesting, indexOf), annotations, totals };
  }

  const devices = [...new Set(deviceOf.subarray(0, memory.length))].sort((one, other) => one - other).map(traceOf);
  return {
    devices,
    settings: undefined,
    streams: [...streamIndices.keys()],
    pools: ["(0, 0)"],
    stacks: nesting.stacks,
    fromProfiler: true,
    fromXpu: records.isXpu,
  };
}
