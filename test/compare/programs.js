// Small made-up programs, recorded as snapshots. Their right answers at any batch come from recording that batch.
import { readFileSync } from "node:fs";
import { readSnapshot } from "../../src/formats/index.js";
import { MIB, snapshotFrom } from "../support/snapshots.js";

export const BATCHES_FOLDER = "test/fixtures/pytorch-batches";

const fixtures = {};
export const fixture = (name) => (fixtures[name] ??= readSnapshot(readFileSync(`${BATCHES_FOLDER}/${name}.pickle.gz`)));

/** `program` gets `take(bytes, site)`, `free(...blocks)` and `fail(bytes)`. A site is `file:line function`. */
export function recordingOf(program, { history = true, settings } = {}) {
  const events = [];
  const live = new Set();
  let address = 2 ** 40;
  const note = (action, { addr, size, frames }) => events.push({ action, addr, size, stream: 0, frames });
  program({
    take(size, site) {
      const [, filename, line, name] = /(.*):(\d+) (.*)/.exec(site) ?? [];
      const block = { addr: address, size, frames: site ? [{ filename, line: Number(line), name }] : [] };
      address += 2 ** 36;
      note("alloc", block);
      live.add(block);
      return block;
    },
    free(...blocks) {
      for (const block of blocks) {
        note("free_requested", block);
        note("free_completed", block);
        live.delete(block);
      }
    },
    fail: (size) => events.push({ action: "oom", size, stream: 0, device_free: 0, frames: [] }),
  });
  const segments = [...live].map(({ addr, size, frames }) => {
    const blocks = [{ address: addr, size, requested_size: size, state: "active_allocated", frames }];
    return { device: 0, address: addr, total_size: size, stream: 0, segment_type: "large", blocks };
  });
  const taken = (event) => segments.some(({ address }) => address === event.addr) && event.action === "alloc";
  const trace = events.flatMap((event) => (taken(event) ? [{ ...event, action: "segment_alloc" }, event] : [event]));
  const allocator_settings = settings && { PYTORCH_CUDA_ALLOC_CONF: "", ...settings };
  return { segments, device_traces: [history ? trace : []], allocator_settings };
}

export const record = (program, options) => snapshotFrom(recordingOf(program, options));

/** Training with an optimizer's state. `activation(layer)` is each layer's bytes; `extra` runs before the backward pass. */
export function training({ activation, steps = 3, layers = 6, weightBytes = 3 * MIB, extra, failsInStep }) {
  return (calls) => {
    const { take, free, fail } = calls;
    const weights = Array.from({ length: layers }, (_each, layer) => take(weightBytes + 4096 * layer, "m.py:1 build"));
    for (let step = 0; step < steps; step++) {
      const saved = weights.map((_weight, layer) => take(activation(layer, step), "m.py:9 forward"));
      if (step === failsInStep) return fail(activation(0, step));
      const kept = extra?.(calls) ?? [];
      const gradients = weights.toReversed().map(({ size }) => {
        const [passed, gradient] = [take(saved.at(-1).size), take(size)];
        free(saved.pop(), passed);
        return gradient;
      });
      free(...kept);
      if (step === 0) for (const { size } of weights) take(2 * size, "m.py:20 update");
      free(...gradients);
    }
  };
}

/** What a ring buffer would have kept of a snapshot. */
export function lastPart(snapshot, share) {
  const cut = (column) => column.slice(Math.floor((1 - share) * column.length));
  const devices = snapshot.devices.map(({ device, segments, events }) => {
    return {
      device,
      segments,
      events: Object.fromEntries(Object.entries(events).map(([key, column]) => [key, cut(column)])),
    };
  });
  return { ...snapshot, devices };
}

export function withoutStacks(snapshot) {
  const devices = snapshot.devices.map((trace) => ({
    ...trace,
    events: { ...trace.events, stack: trace.events.stack.map(() => -1) },
    segments: trace.segments.map((each) => ({
      ...each,
      blocks: each.blocks.map((block) => ({ ...block, stack: -1 })),
    })),
  }));
  return { ...snapshot, devices, stacks: { frames: [], starts: new Int32Array(1), frameIds: new Int32Array(0) } };
}
