// Handles are numbers that are never given twice, so a stale one is refused, and leads nowhere.
#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "../../recorder/nvidia/structs.h"
#include "status.h"

namespace nogpu {

using recorder::Handle;
using Address = uint64_t;
namespace abi = recorder::driver;

// It looks like an aligned pointer, and is above the default streams' numbers.
inline Handle newHandle() {
  static Handle last = 0x10000;
  return last += 16;
}

// Makes state that is never destroyed, since programs call CUDA from destructors: `auto& table = lasting<Table>()`.
template <class State>
State& lasting() {
  return *new State();
}

// `Object` has a field `handle`.
template <class Object>
class Handles {
 public:
  std::shared_ptr<Object> add(std::shared_ptr<Object> object = std::make_shared<Object>()) {
    object->handle = newHandle();
    return byHandle_[object->handle] = object;
  }

  Object* find(Handle handle) const {
    const auto found = byHandle_.find(handle);
    return found == byHandle_.end() ? nullptr : found->second.get();
  }

  const std::shared_ptr<Object>& at(Handle handle, Status otherwise = kInvalidHandle) const {
    const auto found = byHandle_.find(handle);
    require(found != byHandle_.end(), otherwise);
    return found->second;
  }

  // Looks up an object that the program is destroying. Destructors often run after a device reset, and then get
  // kContextIsDestroyed, which `check` does not report.
  const std::shared_ptr<Object>& toDestroy(Handle handle) const {
    return at(handle, endedWithContext_.count(handle) ? kContextIsDestroyed : kInvalidHandle);
  }

  void remove(Handle handle) { byHandle_.erase(handle); }

  // Removes the objects of a context that is ending.
  template <class Test>
  void removeEach(Test isGone) {
    for (auto each = byHandle_.begin(); each != byHandle_.end();)
      each = isGone(*each->second) ? (endedWithContext_.insert(each->first), byHandle_.erase(each)) : std::next(each);
  }

  const auto& all() const { return byHandle_; }

 private:
  std::unordered_map<Handle, std::shared_ptr<Object>> byHandle_;
  std::unordered_set<Handle> endedWithContext_;
};

}  // namespace nogpu
