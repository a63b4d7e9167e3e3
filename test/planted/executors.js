import { checkAgainstGpu } from "../../src/cli/fuzz/against-gpu.js";
import { fuzzCase } from "../../src/testing/fuzz/cases.js";
import { shrinkMismatch } from "../../src/testing/shrink/shrink-mismatch.js";

const shortened = (region) => ({ memory: region.memory, offset: region.offset, bytes: Math.max(0, region.bytes - 1) });

const changed = (command, fields) => Object.assign(Object.create(command), fields);
const withFields = (command, fields) =>
  changed(command, { step: { ...command.step, op: { ...command.op, ...fields } } });
/** After a race the executor waits before these, so a missing order spoils bytes and never faults the GPU. */
const TAKES_MEMORY_AWAY = ["free", "unmap", "grant", "launch"];

/**
 * Each bug maps kinds of command to a replacement, or to none. No bug reaches outside the memory of its op. Waits in a
 * capture are kept: the driver refuses a fork that is never joined, and these bugs have to show in the bytes.
 */
export const EXECUTOR_BUGS = {
  "drops its waits": () => ({ wait: (command) => command.capture && command }),
  "does not wait for a stream": () => ({ sync: (command) => !command.hostWaits.timeline && command }),
  "does not wait for an event": () => ({ sync: (command) => !command.hostWaits.recorded && command }),
  "makes every stream non-blocking": () => ({
    stream: (command) => changed(command, { subject: { ...command.subject, blocking: false } }),
  }),
  "launches a graph only once": () => {
    const launched = new Set();
    const mustRun = ({ after, subject }) => after || subject.body.hasMemoryNodes;
    return { launch: (command) => (mustRun(command) || launched.size < launched.add(command.subject).size) && command };
  },
  "copies one byte too few": () => ({
    copy: (command) => changed(command, { reads: command.reads.map(shortened), writes: command.writes.map(shortened) }),
  }),
  "fills with the low byte, whatever the width": () => ({
    fill: (command) => withFields(command, { value: command.op.value & 0xff, width: 1 }),
  }),
  "fills rows with no gaps": () => ({ fill: (command) => withFields(command, { pitch: undefined }) }),
  "takes the rows of a copy with no gaps": () => ({ copy: (command) => withFields(command, { fromPitch: undefined }) }),
  "does not wait for a context": () => ({ sync: (command) => !command.hostWaits.gpu && command }),
  "drops the external waits of a capture": () => ({
    wait: (command) => (command.after || !command.external) && command,
  }),
  "leaves child graphs empty": () => ({
    launch: (command) => (command.after ? changed(command, { kind: "callback" }) : command),
  }),
  "drops staged copies": () => ({ copy: (command) => !command.isStaged && command }),
  "gives a kernel its inputs backwards": () => ({
    kernel: (command) => changed(command, { reads: command.reads.toReversed() }),
  }),
};

export function withBug(real, name) {
  const bug = EXECUTOR_BUGS[name]();
  return {
    execute(command) {
      const wrong = bug[command.kind] ? bug[command.kind](command) : command;
      if (wrong) return real.execute(TAKES_MEMORY_AWAY.includes(wrong.kind) ? changed(wrong, { raced: true }) : wrong);
    },
  };
}

/** Runs the cases of `memtwin fuzz --gpu` on an executor with a bug, and gives the first failure, shrunk. */
export async function catchExecutorBug(gpu, name, mostCases) {
  const wrap = (real) => withBug(real, name);
  for (let index = 0; index < mostCases; index++) {
    const check = (plan) => checkAgainstGpu(gpu, plan, { delaySeed: index, wrap });
    const long = fuzzCase("gpu", 1, index);
    const { mismatch } = check(long);
    if (mismatch) return { index, ...(await shrinkMismatch(long, mismatch, check)) };
  }
}
