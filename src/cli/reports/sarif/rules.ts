import type { FindingKind, WarningKind } from "../../../core/simulator/index.js";
import type { ProblemKind } from "../verdict.js";

export interface RuleText {
  /** What is wrong. */
  readonly description: string;
  /** What to do about it, whatever the plan. */
  readonly help: string;
}

const KIND_TEXTS: Record<FindingKind | WarningKind, RuleText> = {
  "invalid-free": {
    description:
      "What cannot be freed is: a view, addresses with a mapping, or the memory of a graph that has not run.",
    help: "Free the owner in place of a view. Unmap the pages, or launch the graph, first.",
  },
  "double-free": {
    description: "A buffer is freed twice.",
    help: "Give the buffer one owner, and remove the other free.",
  },
  "use-after-free": {
    description: "Freed memory is used, directly or through a view or block.",
    help: "Move the free after the last use, or allocate again.",
  },
  "stale-graph": {
    description:
      "A graph is launched after memory in it was freed, or overwrites a block that took over its scratch memory.",
    help: "Keep the graph's buffers for as long as it is launched, or capture it again.",
  },
  "out-of-bounds": {
    description: "A range passes the size that was asked for, whatever that was rounded to.",
    help: "Check the offset and the length, which count bytes, or allocate more.",
  },
  "size-mismatch": {
    description: "The ends of a copy differ in length, or a buffer is not of the size that an op needs.",
    help: "Make the sizes equal, or say how many bytes to copy.",
  },
  "overlapping-copy": {
    description: "The ends of a copy share a byte, which leaves its result undefined.",
    help: "Copy through a second buffer.",
  },
  "overlapping-blocks": {
    description: "Two live blocks of a program's own allocator share a byte.",
    help: "Free the first block before its bytes are handed out again.",
  },
  misaligned: {
    description: "A fill starts or ends off its width, or a kernel's argument starts off its alignment.",
    help: "Round the offset up, or give the arena a larger alignment.",
  },
  "not-mapped": {
    description: "An op touches virtual addresses with no pages, or grants or unmaps a part of a mapping.",
    help: "Map pages there first. Grant and unmap whole mappings.",
  },
  "already-mapped": { description: "Pages are mapped where others are.", help: "Unmap the old pages first." },
  "not-device-accessible": {
    description: "The device touches pageable host memory, or mapped pages that it has no access to.",
    help: "Use pinned, registered or managed memory. For pages, grant access after each map.",
  },
  "not-host-accessible": {
    description: "A callback, which runs on the host, touches device memory.",
    help: "Copy the bytes to pinned memory first.",
  },
  "not-managed": {
    description: "Advice or a prefetch names memory that is not managed.",
    help: "Allocate the memory as managed, or drop the hint.",
  },
  "wrong-context": {
    description: "Work touches device memory of another context, or a graph or event is used outside its own.",
    help: "Use a stream of the context that owns it, turn on peer access, or copy the bytes across.",
  },
  "illegal-in-capture": {
    description: "An op is not allowed while a graph is being captured, or a capture is not ended as it must be.",
    help: "Allocate, read and synchronise outside the capture. Join every stream, and end it where it began.",
  },
  "update-mismatch": {
    description: "A graph is updated from one with other nodes. The update fails, and the graph keeps its old buffers.",
    help: "Check the result of the update, and instantiate the new graph if it failed.",
  },
  "unfreed-graph-memory": {
    description: "A graph is launched while the memory that its last launch allocated is live.",
    help: "Free that memory between launches, or instantiate the graph to free it on launch.",
  },
  "out-of-memory": {
    description: "An allocation would pass the device's capacity, or a batch needs more than its arena has free.",
    help: "Free memory sooner, ask for less, or raise the capacity.",
  },
  fragmented: {
    description: "An arena has enough free bytes for a batch, but not in pieces that fit.",
    help: "Reserve long-lived leases first, keep short-lived ones in an arena of their own, or enlarge the arena.",
  },
  race: {
    description: "Two accesses touch the same byte, one of them writes, and nothing orders them.",
    help: "Make the later stream wait for an event, or make the host synchronise, between the two accesses.",
  },
  "uninitialized-read": {
    description: "The host or a kernel reads a byte that nothing has written.",
    help: "Write or fill the buffer first. A copy carries undefined bytes along, so look at where they came from.",
  },
  "managed-while-busy": {
    description:
      "The host touches managed memory while a kernel may be running, on a device with no concurrent access.",
    help: "Wait for all kernels first, whatever memory they use.",
  },
  "call-in-callback": {
    description: "A host callback makes a CUDA call, which can fail or deadlock.",
    help: "Hand that work to another thread, and return.",
  },
  leak: {
    description: "An allocation, arena or lease is still live at the end.",
    help: "Free it, on the paths that fail too.",
  },
  "invalid-call": {
    description: "The driver refused a call, for a mistake in its arguments or its timing.",
    help: "Correct the call as the driver's error says, and check the result of every call.",
  },
  "ignored-stream": {
    description: "An alloc or free names a stream, but the memory is not async, so the stream orders nothing.",
    help: "Allocate async memory if it is to come and go in stream order. Otherwise leave the stream out.",
  },
  "unreturned-memory": {
    description: "A plain alloc fits only by counting the bytes of async frees that nothing has waited for.",
    help: "Synchronise the streams of those frees before the alloc, or make the alloc async too.",
  },
  "doubtful-update": {
    description: "The driver may refuse this update of a graph.",
    help: "Check the update's result, and instantiate the graph again if it is refused.",
  },
  "orphaned-graph-memory": {
    description:
      "A graph is destroyed while memory that it allocated is live. A driver has then given those bytes to another graph.",
    help: "Free that memory first, or keep the graph for as long as it is in use.",
  },
  "possible-race": {
    description: "Nothing orders two ops, and they race if one touches the bytes that it is only guessed to touch.",
    help: "If both do touch those bytes, order them with an event or a synchronisation.",
  },
  "possible-use-after-free": {
    description: "An op or a graph holds the address of freed memory, and is only guessed to touch it.",
    help: "If it does touch that memory, free it later.",
  },
  "possible-overrun": {
    description: "A kernel may have touched bytes past the end of its memory.",
    help: "Check the kernel's bounds against the size of the allocation.",
  },
  "unmodelled-call": {
    description: "The program made a CUDA call that memtwin has no rule for, so its effects were not checked.",
    help: "Check by hand what that call touches and orders.",
  },
  "unmeasured-kernel": {
    description: "What a kernel reads and writes could not be measured, so it was guessed from its arguments.",
    help: "Read the possible races of that kernel with care, and check by hand what it reaches through pointers.",
  },
  "unwatched-memory": {
    description: "The host's own reads and writes of some memory could not be seen, so they were not checked.",
    help: "Check by hand that the host waits for the GPU before it touches that memory.",
  },
  "shared-between-processes": {
    description: "Memory or an event is shared with another process, and each process is checked by itself.",
    help: "Check by hand how the processes order their work on it.",
  },
  "failed-call": {
    description: "A CUDA call failed, and did nothing.",
    help: "Check the call's result, if the program does not already.",
  },
  "unsupported-call": {
    description: "A call failed, since memtwin does not support it without a GPU.",
    help: "Leave out what needs it here, and check that on a GPU.",
  },
  "unknown-pointer": {
    description: "A kernel that did not run would use a pointer to memory that CUDA does not know.",
    help: "Give it device, managed or pinned memory.",
  },
  "recorder-trouble": {
    description: "The recorder missed a part of what the program did.",
    help: "Remove the cause that the message names, and check the program again.",
  },
};

export const RULE_TEXTS: Record<ProblemKind, RuleText> = {
  ...KIND_TEXTS,
  divergence: {
    description: "The GPU failed on an op that the simulator allowed.",
    help: "Cut the plan down with `memtwin shrink --gpu`, and report what is left.",
  },
};
