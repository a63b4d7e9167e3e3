// Sees the host's own loads and stores in pinned, registered and managed memory, while work on it is pending. It
// _closes_ (protects) the pages of that work, so that an access faults, and opens them when the host has waited.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "../access.h"

namespace recorder::watch {

// Any number that tells a stream from the others.
using Queue = uint64_t;

// One call's work on a stream. `turn` numbers all the process's work in the order in which it was queued.
struct Work {
  Queue queue;
  uint64_t turn;
};

enum class Memory { kPinned, kRegistered, kManaged };

// Call it once, before the others.
void start();

// From now on, log a fault that ends the process. Without this call, that starts with the first host-visible memory.
void catchCrashes();

void addMemory(uint64_t address, uint64_t bytes, Memory kind);
// Before the driver frees it. Any other address is passed over.
void removeMemory(uint64_t address);
// Whether this byte is in memory that was added.
bool isHostVisible(uint64_t address);

// Between these, the thread runs the driver's code or the recorder's, and what it touches is not the program's doing.
void enterDriver();
void leaveDriver();

// Call it after the work's call is in the log. All the nodes of a graph's launch share one Work.
Work queued(Queue queue);
// Work whose bytes are known. All but host-visible memory is passed over.
void touches(Work work, bool isWrite, uint64_t address, uint64_t rowBytes, uint64_t rows = 1, uint64_t pitch = 0);
// A kernel or a graph, whose bytes are not known until `resolve`. `pointers` are the addresses in its parameters.
void mayTouch(Work work, const std::vector<uint64_t>& pointers);
// Gives the bytes that a kernel really touched. Any thread may call it after `mayTouch`, whether or not the host has
// waited for the work.
void resolve(Work work, const std::vector<Access>& accesses);
// Bytes that are being uploaded. Kernels may reach the pinned memory that they point to.
void uploading(const void* source, uint64_t bytes);

void recorded(uint64_t event, Queue queue);
void waitsFor(Queue queue, uint64_t event);
void forgetEvent(uint64_t event);
void hostWaitedForQueue(Queue queue);
void hostWaitedForEvent(uint64_t event);

// A host function is queued. `id` is new each time that one will run.
void callbackQueued(Work work, uint64_t id, uint64_t argument);
// Runs it, on the driver's thread, and logs what it touched.
void runCallback(uint64_t id, const std::function<void()>& body);
// Whether this thread is inside `runCallback`.
bool isInCallback();

// The hook runs before _exit, abort, exec and their like, and before a fault ends a process that has had host-visible
// memory. That may be in a signal handler. It never runs in a child.
void beforeSuddenExit(void (*hook)());

}  // namespace recorder::watch
