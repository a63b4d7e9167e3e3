// What the recorder may ask this library to tell it. It finds the table by name, and fills it in.
#pragma once

#include <signal.h>

#include <atomic>
#include <cstddef>

namespace preload {

// The recorder watches the host's accesses by _closing_ (protecting) pages. An instruction that hits one faults and
// goes on, but a system call would fail with EFAULT. So its buffers are opened first.
struct MemoryHooks {
  // `*opened` starts as null, and stays so unless there is something to close.
  void (*open)(void** opened, const void* start, size_t bytes, bool isWrite);
  void (*note)(const char* function, const void* start, size_t bytes, bool isWrite);
  void (*close)(void* opened);
  // With true, opens the pages that registered memory shares with other data. If that gives true, call it with false
  // afterwards.
  bool (*letSharedPagesBe)(bool isOpen);
  void (*noteProtection)(const void* start, size_t bytes, int protection);
  void (*noteSignalStack)(const void* start, size_t bytes);
};

struct ProcessHooks {
  // For SIGSEGV and SIGTRAP. False if the call is to go to the system.
  bool (*setAction)(int signal, const struct sigaction* action, struct sigaction* old);
  void (*beforeSuddenExit)();
};

struct SignalStack {
  std::atomic<const void*> start;
  std::atomic<size_t> bytes;
};

struct HookTable {
  int (*realSigaction)(int, const struct sigaction*, struct sigaction*);
  std::atomic<const MemoryHooks*> memory;
  std::atomic<const ProcessHooks*> process;
  // The latest alternate stacks that share a page with other data. Most are set before the recorder has loaded.
  SignalStack signalStacks[256];
};

constexpr char kHookTableName[] = "memtwinHooks1";

}  // namespace preload
