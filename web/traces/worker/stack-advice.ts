import { type Snapshot, stackFrames } from "memtwin";

/** Why a block has no stack, or only part of one, and the call that would record it. */
export interface StackAdvice {
  readonly reason: string;
  readonly call: string;
}

/** PyTorch 2.1. Before it, `_record_memory_history` takes a flag and has no `stacks` option. */
const FIRST_WITH_STACKS_OPTION = 201;

function recordingCall({ fromXpu, versions }: Snapshot, stacks: "python" | "all"): string {
  const isOld = versions !== undefined && versions.newest < FIRST_WITH_STACKS_OPTION;
  return `torch.${fromXpu ? "xpu" : "cuda"}.memory._record_memory_history(${isOld ? "True" : `stacks="${stacks}"`})`;
}

/** For a snapshot that holds no stack of an allocation at all. */
export const noStacksAdvice = (snapshot: Snapshot): StackAdvice => ({
  reason:
    "No stacks were recorded. Make this call before the first tensor goes to the GPU, and leave its other options out:",
  call: recordingCall(snapshot, "python"),
});

export const anyHasFrames = (snapshot: Snapshot, stacks: Iterable<number>): boolean =>
  [...new Set(stacks)].some((stack) => stackFrames(snapshot, stack).length > 0);

const REASONS = {
  before:
    "This block was allocated before recording began. For its stack, make this call before the first tensor goes to the GPU:",
  during: "This block has no stack. A backward pass runs no Python, so its blocks get one only from C++ frames:",
  unknown:
    "This block has no stack: it was allocated before recording began, or by a backward pass, which runs no Python. " +
    "To cover both, make this call before the first tensor goes to the GPU:",
};

/** When a block was allocated, as against the recording. With no history it is unknown. */
export type Birth = keyof typeof REASONS;

function profilerAdvice({ stacks }: Snapshot, birth: Birth): StackAdvice | undefined {
  const call = "torch.profiler.profile(profile_memory=True, with_stack=True)";
  if (birth === "before") {
    return { reason: "This was allocated before profiling began. For its stack, start the profiler earlier:", call };
  }
  if (stacks.frames.some(({ file }) => file.endsWith(".py"))) return undefined;
  return { reason: "The profiler recorded no Python stacks. To get them, profile with:", call };
}

/** Gives undefined if there is nothing more to record. */
export function stackAdvice(
  snapshot: Snapshot,
  stack: number,
  birth: Birth,
  othersHaveStacks: boolean,
): StackAdvice | undefined {
  if (snapshot.fromProfiler) return profilerAdvice(snapshot, birth);
  if (stackFrames(snapshot, stack).length > 0) return undefined;
  if (!othersHaveStacks) return noStacksAdvice(snapshot);
  return { reason: REASONS[birth], call: recordingCall(snapshot, birth === "before" ? "python" : "all") };
}
