#include "call.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "../places/places.h"
#include "../thread-sanitizer.h"

namespace recorder {

class DriverFunction {
 public:
  explicit DriverFunction(std::string given) : name(std::move(given)) {
    const std::string ending = name.substr(name.size() - std::min<size_t>(name.size(), 5));
    isPerThread = ending == "_ptsz" || ending == "_ptds";
    if (isPerThread) name.resize(name.size() - ending.size());
    for (const auto table :
         {memoryHandlers, transferHandlers, orderHandlers, launchHandlers, graphHandlers, unloadHandlers})
      for (const Handler& each : table())
        if ((' ' + std::string(each.names) + ' ').find(' ' + name + ' ') != std::string::npos) handler = each;
  }

  // Two threads may each add the same layout, which only defines it twice in the log.
  Shape& shapeOf(const char* layout) {
    for (Known* known = shapes_; known; known = known->next)
      if (known->layout == layout) return noteAcquire(known), known->shape;
    std::string whole = layout;
    whole.insert(strcspn(layout, " "), ':' + name + " thread place context status stream node");
    auto* made = new Known{layout, std::move(whole), shapes_};
    noteRelease(made);
    while (!shapes_.compare_exchange_weak(made->next, made)) continue;
    return made->shape;
  }

  std::string name;
  bool isPerThread;
  Handler handler{};

 private:
  struct Known {
    const char* layout;
    std::string whole;
    Known* next;
    Shape shape{calls, whole.c_str()};
  };
  std::atomic<Known*> shapes_{nullptr};
};

namespace {

constexpr size_t kMostFunctions = 4096, kMostFields = 24;

struct Thread {
  Call call;
  int depth = 0;
  bool isInHandler = false;
};
// It has no destructor, since those of other thread-local objects may still call CUDA. `call` is reset after each use.
thread_local union Storage {
  Thread thread;
  Storage() : thread() {}
  ~Storage() {}
} storage;

DriverFunction& functionOf(uint32_t id, const char* name) {
  static std::array<std::atomic<DriverFunction*>, kMostFunctions> functions;
  std::atomic<DriverFunction*>& known = functions[id % kMostFunctions];
  if (!known) {
    auto* made = new DriverFunction(name);
    noteRelease(made);
    if (DriverFunction* none = nullptr; !known.compare_exchange_strong(none, made)) delete made;
  }
  noteAcquire(known);
  return *known;
}

bool isCrash(int status) { return std::count(std::begin(driver::kCrashes), std::end(driver::kCrashes), status); }

void run(void (*handler)(Call&), Thread& thread) {
  thread.isInHandler = true;
  if (handler) handler(thread.call);
  thread.isInHandler = false;
}

}  // namespace

void Effects::add(const Effects& others) {
  rows.insert(rows.end(), others.rows.begin(), others.rows.end());
  pointers.insert(pointers.end(), others.pointers.begin(), others.pointers.end());
  callbacks.insert(callbacks.end(), others.callbacks.begin(), others.callbacks.end());
  hasKernel |= others.hasKernel;
}

Handle Call::resolved(Handle given) const {
  return given ? given : function->isPerThread ? driver::kPerThreadStream : driver::kLegacyStream;
}

uint32_t Call::place() const { return knownPlace ? knownPlace : knownPlace = currentPlace(); }

void Call::log(const char* layout, std::initializer_list<uint64_t> fields, Numbers tail) const {
  uint64_t all[kMostFields] = {thisThread(), isListing ? 0 : place(), context, static_cast<uint32_t>(status), stream,
                               node};
  const uint64_t* end = std::copy(fields.begin(), fields.end(), all + 6);
  function->shapeOf(layout).write(Numbers(all, end - all), tail);
}

bool onDriverCall(uint32_t id, const sanitizer::CallData& data) {
  Thread& thread = storage.thread;
  if (thread.isInHandler) return true;
  DriverFunction& function = functionOf(id, data.name);
  // A function with no handler is left out of `depth`. Another thread may switch its callback off, so its exit may
  // never be reported.
  if (!function.handler.names && (data.isExit || thread.depth > 0)) return true;
  if (thread.depth > data.isExit) return thread.depth += data.isExit ? -1 : 1, true;
  // The exit of the call that loaded the recorder, or of one whose entry was not reported.
  if (data.isExit && thread.depth == 0) return true;

  Call& call = thread.call;
  if (!data.isExit) watch::enterDriver();
  call.function = &function;
  call.arguments = static_cast<char*>(data.arguments);
  call.context = data.context;
  const Handler& handler = function.handler;
  if (!data.isExit && watch::isInCallback()) call.log("call-in-callback");
  if (!handler.names) {
    // Logged once, so that the translator can ignore it or warn of it. Returning false switches its callback off.
    call.log("other");
    call = {};
    watch::leaveDriver();
    return false;
  }
  if (!data.isExit) {
    thread.depth = 1;
    run(handler.before, thread);
    return true;
  }
  call.status = *data.status;
  if (isCrash(call.status)) meter::stopWaiting();
  run(handler.after, thread);
  call = {};
  thread.depth = 0;
  watch::leaveDriver();
  return true;
}

Call* currentCall() { return storage.thread.depth > 0 ? &storage.thread.call : nullptr; }

bool isInMemoryCall() {
  const Call* call = currentCall();
  return call && (call->function->name.rfind("cuMem", 0) == 0 || call->function->name.rfind("cuGraph", 0) == 0);
}

bool isInOwnCall() { return storage.thread.isInHandler; }

}  // namespace recorder
