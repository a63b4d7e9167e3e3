// What the mock driver, the mock sanitizer library and the program that plays steps on them share.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "gpu/shadow.h"
#include "nvidia/sanitizer.h"

namespace mock {

using recorder::Handle;
constexpr Handle kContext = 0xc0, kFunctionsOfModule = 16, kSweeperModule = 0xee;

// sanitizer.cc
void announce(recorder::sanitizer::Domain domain, uint32_t event, const void* data);
// Announces the call's entry and its exit, and between them runs `body` unless the call fails.
void call(const char* name, void* arguments, int status, const std::function<void()>& body);
// Announces a kernel, and gives the userdata that its patches would get. As on a GPU, that outlasts the launch.
uint64_t startKernel(Handle function, Handle node);
extern thread_local Handle currentContext;

// driver.cc
struct Node {
  Handle graph;
  int type;
  std::vector<uint64_t> parameters;
};
struct Gpu {
  std::recursive_mutex lock;
  std::map<Handle, Node> nodes;
  std::map<Handle, std::vector<std::pair<Handle, Handle>>> edges;
  // By stream, its newest node.
  std::map<Handle, Handle> captures;
  // `touches` has what each function's launch marks. `marks` has, by ticket, what a sweeper has yet to collect.
  std::map<Handle, std::vector<recorder::Message>> touches, marks;
  // What runs when the host next waits. Sweepers do so only if the GPU `isSlow`.
  std::vector<std::function<void()>> queue;
  uint32_t micros = 1, hasOverflowed = 0, isSlow = 0, allocationStatus = 0, sweeperStatus = 0;
};
extern Gpu& gpu;

void loadRecorder();
void runKernel(Handle function, Handle node = 0);
void enqueue(std::function<void()> work);
void runQueue();

}  // namespace mock
