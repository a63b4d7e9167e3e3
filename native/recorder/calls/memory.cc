// Calls that allocate, map, share and free memory.
#include <unistd.h>

#include <mutex>
#include <set>

#include "../libraries/libraries.h"
#include "../places/places.h"
#include "host-memory.h"
#include "queues.h"
#include "work.h"

#define ALLOCATION " address bytes hasPyTorch isForGraphs"

namespace recorder {
namespace {

constexpr int kMostPauses = 1000;
constexpr useconds_t kPauseMicros = 20;

// The driver may reuse an address or a handle for one thread before another thread has logged its free. So an
// allocation waits briefly for such frees to be logged.
std::mutex freesLock;
auto& unloggedFrees = *new std::multiset<uint64_t>;

void beginFree(Call& call) {
  const std::lock_guard held(freesLock);
  unloggedFrees.insert(call.at(0));
}

void endFree(Call& call) {
  const std::lock_guard held(freesLock);
  unloggedFrees.erase(unloggedFrees.find(call.at(0)));
}

void awaitFreesIn(uint64_t start, uint64_t count) {
  for (int pauses = 0; pauses < kMostPauses; pauses++, usleep(kPauseMicros)) {
    const std::lock_guard held(freesLock);
    if (unloggedFrees.lower_bound(start) == unloggedFrees.lower_bound(start + count)) return;
  }
}

void logAllocation(Call& call, const char* layout, uint64_t address, uint64_t bytes) {
  if (!call.status) awaitFreesIn(address, bytes);
  call.log(layout, {address, bytes, isPyTorchLoaded(), isCalledBy(kGraphTrees)});
}

void createPages(Call& call) {
  if (!call.status) awaitFreesIn(call.result(0), 1);
  call.log("create-pages pages bytes", {call.result(0), call.at(1)});
}

void logHostVisible(Call& call, const char* layout, uint64_t address, watch::Memory kind) {
  logAllocation(call, layout, address, call.at(1));
  if (!call.status && address) addHostMemory(call.context, address, call.at(1), kind);
}

void beginHostVisibleFree(Call& call) {
  beginFree(call);
  beginFreeOfHostMemory(call.at(0));
}

void logFree(Call& call, const char* layout) {
  call.log(layout, {call.at(0)});
  endFree(call);
}

void logHostVisibleFree(Call& call) {
  endFreeOfHostMemory(call.at(0), call.status);
  logFree(call, "free address");
}

void logDevicePointer(Call& call) {
  if (!call.status) call.log("device-pointer address of", {call.result(0), call.at(1)});
}

void logAsyncAllocation(Call& call, size_t streamSlot) {
  if (runsOn(call, call.streamAt(streamSlot)))
    logAllocation(call, "alloc-async" ALLOCATION, call.result(0), call.at(1));
}

void logImport(Call& call) {
  uint64_t address = call.result(0);
  size_t bytes = 0;
  if (address) driver::cuMemGetAddressRange_v2(&address, &bytes, address);
  call.log("import address bytes", {address, bytes});
}

}  // namespace

Handlers memoryHandlers() {
  using watch::Memory;
  static constexpr const char* kDevice = "alloc-device" ALLOCATION;
  return {
      {"cuMemAlloc_v2", [](Call& c) { logAllocation(c, kDevice, c.result(0), c.at(1)); }},
      {"cuMemAllocPitch_v2", [](Call& c) { logAllocation(c, kDevice, c.result(0), c.result(1) * c.at(3)); }},
      {"cuMemAllocManaged",
       [](Call& c) { logHostVisible(c, "alloc-managed" ALLOCATION, c.result(0), Memory::kManaged); }},
      {"cuMemHostAlloc cuMemHostAlloc_v2 cuMemAllocHost_v2",
       [](Call& c) { logHostVisible(c, "alloc-pinned" ALLOCATION, c.result(0), Memory::kPinned); }},
      {"cuMemHostRegister_v2", [](Call& c) { logHostVisible(c, "register" ALLOCATION, c.at(0), Memory::kRegistered); }},
      {"cuMemHostGetDevicePointer_v2", logDevicePointer},
      {"cuMemAllocAsync", [](Call& c) { logAsyncAllocation(c, 2); }},
      {"cuMemAllocFromPoolAsync", [](Call& c) { logAsyncAllocation(c, 3); }},
      {"cuMemFree_v2 cuMemFreeHost cuMemHostUnregister cuIpcCloseMemHandle", logHostVisibleFree, beginHostVisibleFree},
      {"cuMemFreeAsync", [](Call& c) { runsOn(c, c.streamAt(1)) ? logFree(c, "free-async address") : endFree(c); },
       beginFree},
      {"cuIpcOpenMemHandle_v2 cuMemPoolImportPointer cuExternalMemoryGetMappedBuffer", logImport},

      {"cuMemAddressReserve", [](Call& c) { logAllocation(c, "reserve" ALLOCATION, c.result(0), c.at(1)); }},
      {"cuMemAddressFree", [](Call& c) { c.log("unreserve address bytes", {c.at(0), c.at(1)}), endFree(c); },
       beginFree},
      {"cuMemCreate", createPages},
      {"cuMemRetainAllocationHandle", [](Call& c) { c.log("retain-pages pages", {c.result(0)}); }},
      {"cuMemRelease", [](Call& c) { logFree(c, "release-pages pages"); }, beginFree},
      {"cuMemMap", [](Call& c) { c.log("map address bytes pages", {c.at(0), c.at(1), c.at(3)}); }},
      {"cuMemUnmap", [](Call& c) { c.log("unmap address bytes", {c.at(0), c.at(1)}); }},
  };
}

}  // namespace recorder
