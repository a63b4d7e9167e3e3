#include "stacks.h"

#include <link.h>
#include <unistd.h>

#include "../log/log.h"
#include "loaded.h"
#include "numbering.h"
#include "walk.h"

namespace recorder::stacks {
namespace {

char programPath[4096];
Numbering<1 << 16> stacks;
Numbering<1 << 10> modules;

// The unwinder and dl_iterate_phdr read the loader's list of modules, which is on the heap.
bool canReadModules(Memory& memory) {
  for (const link_map* module = _r_debug.r_map; module; module = module->l_next) {
    // The loader's own fields follow the public ones.
    constexpr size_t kWholeBytes = 1152;
    if (!memory.canRead(reinterpret_cast<uintptr_t>(module), kWholeBytes)) return false;
    if (!memory.canRead(reinterpret_cast<uintptr_t>(module->l_name), 1)) return false;
  }
  return true;
}

uint32_t moduleAt(std::string_view path) {
  const Key key = keyOf(path);
  if (const uint32_t known = modules.find(key)) return known;
  static Shape module(places, "module id");
  const uint32_t id = newNumber();
  module.write({id}, {}, path);
  modules.remember(key, id);
  return id;
}

// It is not inlined, so that its buffer and the unwinder's are never on a signal handler's stack together.
__attribute__((noinline)) uint32_t logStack(const Walk& walk) {
  uint64_t frames[2 * kMostFrames];
  size_t count = 0;
  for (size_t index = 0; index < walk.count; index++) {
    const auto [address, path] = ownerOf(walk.addresses[index]);
    if (!path) continue;
    frames[count++] = moduleAt(*path ? path : programPath);
    frames[count++] = address;
  }
  static Shape stack(places, "stack id");
  const uint32_t place = newNumber();
  stack.write({place}, {frames, count});
  return place;
}

}  // namespace

void start() {
  if (readlink("/proc/self/exe", programPath, sizeof programPath - 1) < 0) programPath[0] = '?';
  // The unwinder's first run binds its symbols, which takes more stack than a signal handler may have.
  Walk walk;
  walkSlowly(walk);
}

uint32_t currentStack(const ucontext_t* context, Memory& memory) {
  if (context && !canReadModules(memory)) return 0;
  const uint64_t unloads = countUnloads();
  Walk walk;
  if (context)
    walkSlowly(walk, static_cast<uintptr_t>(context->uc_mcontext.gregs[REG_RIP]));
  else if (!walkQuickly(walk, unloads))
    walkSlowly(walk);
  const Key key = keyOf(walk.addresses, walk.count) + unloads;
  uint32_t place = stacks.find(key);
  if (!place) stacks.remember(key, place = logStack(walk));
  return place;
}

}  // namespace recorder::stacks
