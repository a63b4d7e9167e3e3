// Writes profiler traces, by hand or from a snapshot, for the reader's tests.
import { readSnapshot } from "../../src/formats/index.js";
import { memoryOverTime, snapshotHistory } from "../../src/index.js";

export const profileFrom = (traceEvents) => readSnapshot(new TextEncoder().encode(JSON.stringify({ traceEvents })));

export function call(name, ts, dur, fields = {}) {
  return { ph: "X", cat: "cpu_op", name, pid: 1, tid: 1, ts, dur, args: {}, ...fields };
}

export function memoryEvent(ts, Addr, Bytes, allocated, reserved, { device = 0, type = 1, ...fields } = {}) {
  const totals = { "Total Allocated": allocated, "Total Reserved": reserved };
  const args = { "Device Type": type, "Device Id": device, Addr, Bytes, ...totals };
  return { ph: "i", cat: "cpu_instant_event", name: "[memory]", pid: 1, tid: 1, ts, args, ...fields };
}

/** What the profiler would have written of a snapshot's run, had it started after this share of the events. */
export function profileOfSnapshot(snapshot, share) {
  const history = snapshotHistory(snapshot);
  const { blocks, ooms, eventCount } = history;
  const { allocatedBytes, reservedBytes } = memoryOverTime(history);
  const [memory, others] = [[], []];
  const isProfiled = (event) => event >= Math.floor(share * eventCount) && event < eventCount;
  const add = (event, address, bytes, fields) =>
    memory.push(memoryEvent(event, address, bytes, allocatedBytes[event], reservedBytes[event], fields));
  blocks.bytes.forEach((bytes, id) => {
    if (bytes === 0) return;
    const [start, freed] = [blocks.startEvent[id], blocks.freedEvent[id]];
    if (isProfiled(freed)) add(freed, blocks.address[id], -bytes);
    if (!isProfiled(start)) return;
    add(start, blocks.address[id], bytes);
    const args = { "External id": id + 1, stream: 7 + blocks.stream[id] };
    others.push(call("aten::add", start - 0.25, 0.5, { args }), call("add", start, 1, { cat: "kernel", args }));
  });
  for (const { event, bytes } of ooms) if (isProfiled(event)) add(event, undefined, bytes, { name: "[OutOfMemory]" });
  return {
    traceEvents: [...others, ...memory],
    totals: memory.toSorted((a, b) => a.ts - b.ts).map(({ args }) => args),
  };
}
