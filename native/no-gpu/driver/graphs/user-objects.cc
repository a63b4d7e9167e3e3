// User objects: a function of the program's that runs when the last reference goes.
#include <pthread.h>

#include "../entry/entry.h"
#include "graph.h"

namespace nogpu {

// The program, graphs, executable graphs and unfinished launches share it.
struct UserObject {
  Handle handle;
  abi::HostNode destructor;
  uint64_t programsReferences = 0;
  std::shared_ptr<UserObject> heldForProgram = {};

  ~UserObject();
};

namespace {

constexpr unsigned kNoDestructorSync = 1, kMove = 1;

auto& objects = lasting<std::map<Handle, std::weak_ptr<UserObject>>>();
auto& dueDestructors = lasting<std::vector<abi::HostNode>>();
bool isThreadRunning = false;

// Destructors run on their own thread, as in the driver: the caller that dropped the last reference may hold a lock
// that the destructor takes.
void* runDestructors(void*) {
  const std::lock_guard held(theLock());
  while (!dueDestructors.empty())
    for (const abi::HostNode& each : std::exchange(dueDestructors, {}))
      withoutLock([&] { each.function(each.argument); });
  isThreadRunning = false;
  return nullptr;
}

std::shared_ptr<UserObject> objectAt(Handle handle, unsigned count) {
  require(objects.count(handle) && count > 0);
  return objects[handle].lock();
}

void retain(Handle handle, unsigned count) {
  const auto object = objectAt(handle, count);
  object->programsReferences += count;
  object->heldForProgram = object;
}

void release(Handle handle, unsigned count) {
  const auto object = objectAt(handle, count);
  object->programsReferences -= std::min<uint64_t>(count, object->programsReferences);
  if (!object->programsReferences) object->heldForProgram = nullptr;
}

}  // namespace

UserObject::~UserObject() {
  objects.erase(handle);
  dueDestructors.push_back(destructor);
  pthread_t thread;
  // If no thread can start, the next object to end tries again.
  if (isThreadRunning || pthread_create(&thread, nullptr, runDestructors, nullptr)) return;
  isThreadRunning = true;
  pthread_detach(thread);
}

DRIVER_CALL(cuUserObjectCreate, Handle* result, void* argument, void (*destructor)(void*), unsigned count,
            unsigned flags) {
  require(result && destructor && count > 0 && flags == kNoDestructorSync);
  const std::shared_ptr<UserObject> object(new UserObject{newHandle(), {destructor, argument}});
  objects[object->handle] = object;
  retain(*result = object->handle, count);
}

DRIVER_CALL_IS(cuUserObjectRetain, retain);
DRIVER_CALL_IS(cuUserObjectRelease, release);

DRIVER_CALL(cuGraphRetainUserObject, Handle graph, Handle object, unsigned count, unsigned flags) {
  require(flags <= kMove);
  graphAt(graph).userObjects[objectAt(object, count)] += count;
  if (flags == kMove) release(object, count);
}

DRIVER_CALL(cuGraphReleaseUserObject, Handle graph, Handle object, unsigned count) {
  auto& held = graphAt(graph).userObjects;
  const auto found = held.find(objectAt(object, count));
  if (found == held.end()) return;
  if (found->second > count)
    found->second -= count;
  else
    held.erase(found);
}

}  // namespace nogpu
