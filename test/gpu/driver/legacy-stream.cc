// Which calls take part in the order between the legacy stream and the blocking streams.
#include <vector>

#include "graphs.h"
#include "kinds.h"

namespace {

Work copyOf(Kind from, Kind to, size_t bytes) {
  return [bytes, source = memoryOf(from), target = memoryOf(to)](CUstream stream) {
    MUST(cuMemcpyAsync, target, source, bytes, stream);
  };
}

// Each call frees another allocation. There are enough for all the trials.
Work freeOfNext() {
  std::vector<CUdeviceptr> live(16);
  for (CUdeviceptr& address : live) address = memoryOf(Kind::async);
  return [live](CUstream stream) mutable {
    MUST(cuMemFreeAsync, live.back(), stream);
    live.pop_back();
  };
}

std::map<std::string, Work> calls(const Streams& streams) {
  CUdeviceptr device = deviceMemory(4), managed = memoryOf(Kind::managed);
  CUevent event = newEvent(), finished = newEvent(), unrecorded = newEvent();
  MUST(cuEventRecord, finished, streams.first);
  std::map<std::string, Work> all = {
      {"nothing", [](CUstream) {}},
      {"record", [=](CUstream stream) { MUST(cuEventRecord, event, stream); }},
      {"wait for a finished event", [=](CUstream stream) { MUST(cuStreamWaitEvent, stream, finished, 0); }},
      {"wait for an unrecorded event", [=](CUstream stream) { MUST(cuStreamWaitEvent, stream, unrecorded, 0); }},
      {"memset of 0", [=](CUstream stream) { MUST(cuMemsetD32Async, device, kNew, 0, stream); }},
      {"memset", [=](CUstream stream) { MUST(cuMemsetD32Async, device, kNew, 1, stream); }},
      {"cuMemAllocAsync", [=](CUstream stream) mutable { MUST(cuMemAllocAsync, &device, kKiB, stream); }},
      {"cuMemFreeAsync", freeOfNext()},
      {"prefetch", [=](CUstream stream) { require(prefetch(managed, 4 * kKiB, stream), "prefetch"); }},
      {"copy of 0", copyOf(Kind::device, Kind::device, 0)},
      {"device copy", copyOf(Kind::device, Kind::device, 4)},
      {"pinned upload", copyOf(Kind::pinned, Kind::device, 4)},
      {"pageable upload", copyOf(Kind::pageable, Kind::device, 4)},
      {"download", copyOf(Kind::device, Kind::pinned, 4)},
      {"host copy", copyOf(Kind::pinned, Kind::pinned, 4)},
      {"host function", quickHostFunction},
      {"kernel", quickKernel},
  };
  for (const auto& [name, graph] : smallestGraphs()) {
    all["graph of " + name] = [launched = instantiate(graph)](CUstream stream) {
      MUST(cuGraphLaunch, launched, stream);
    };
  }
  return all;
}

void eachCall(const Streams& streams) {
  for (const auto& call : calls(streams)) {
    noteOrder(call.first + " on legacy, between two blocking streams", [&] {
      slowKernel(streams.blocking);
      call.second(streams.legacy);
      return kernelFollows(streams.otherBlocking);
    });
    noteOrder(call.first + " on a blocking stream, then its sync", [&] {
      slowKernel(streams.legacy);
      call.second(streams.blocking);
      return syncFollows(streams.blocking);
    });
  }
}

// `name` is that of `stream`, which only the legacy stream's rule orders after `other`.
void events(const Streams& streams, const std::string& name, CUstream stream, CUstream other) {
  CUevent event = newEvent(), passed = newEvent();
  noteOrder("record on " + name + ", then a wait elsewhere", [&] {
    slowKernel(other);
    orderByEvent(event, stream, streams.first);
    return kernelFollows(streams.first);
  });
  const auto afterOtherWaits = [&](const std::string& what, const std::function<bool()>& follows) {
    noteOrder(what + " " + name + " after the other's wait", [&] {
      slowKernel(streams.first);
      orderByEvent(passed, streams.first, other);
      return follows();
    });
  };
  afterOtherWaits("kernel on", [&] { return kernelFollows(stream); });
  afterOtherWaits("sync of", [&] { return syncFollows(stream); });
  afterOtherWaits("record on", [&] {
    MUST(cuEventRecord, event, stream);
    return syncFollows(event);
  });
}

}  // namespace

void probeLegacyStream() {
  prepareTrials();
  const Streams streams;
  eachCall(streams);
  events(streams, "legacy", streams.legacy, streams.blocking);
  events(streams, "a blocking stream", streams.blocking, streams.legacy);
}
