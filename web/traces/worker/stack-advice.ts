import { type Snapshot, stackFrames } from "memtwin";

/** Why a block has no stack, or only part of one, and the call that would record it. */
export interface StackAdvice {
  readonly reason: string;
  readonly call: string;
}

/** PyTorch 2.1. Before it, `_record_memory_history` has no `stacks` option. */
const FIRST_WITH_STACKS_OPTION = 201;
/** The older call keeps one event and no event's stack, unless it is told otherwise. */
const OLD_ARGUMENTS = "True, trace_alloc_max_entries=1_000_000, trace_alloc_record_context=True";

function recordingCall({ fromXpu, versions }: Snapshot, stacks: "python" | "all"): string {
  const isOld = versions !== undefined && versions.newest < FIRST_WITH_STACKS_OPTION;
  return `torch.${fromXpu ? "xpu" : "cuda"}.memory._record_memory_history(${isOld ? OLD_ARGUMENTS : `stacks="${stacks}"`})`;
}

/** How to get call sites, for a file that names none. `hasStacks` tells whether any of its blocks has a stack. */
export function noStacksAdvice(snapshot: Snapshot, hasStacks: boolean): StackAdvice | undefined {
  if (snapshot.fromProfiler) return profilerAdvice(snapshot, "during");
  if (hasStacks) return undefined;
  return {
    reason: "No stacks were recorded. Make this call, as it stands, before the first tensor goes to the GPU:",
    call: recordingCall(snapshot, "python"),
  };
}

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
  const call = recordingCall(snapshot, birth === "before" ? "python" : "all");
  return noStacksAdvice(snapshot, othersHaveStacks) ?? { reason: REASONS[birth], call };
}
