// When a copy that involves host memory reads its source and writes its target.
#include "graphs.h"
#include "kinds.h"

namespace {

constexpr size_t kLargestEarlyUpload = 24 * kKiB;

uint32_t& hostWord(CUdeviceptr address) { return *reinterpret_cast<uint32_t*>(address); }

// Notes what arrives when a slow kernel on `writer` writes the source of a copy on `copier`.
void noteCopy(const std::string& fact, CUstream writer, CUstream copier, Kind from, Kind to, size_t bytes,
              const Work& justBefore = [](CUstream) {}) {
  CUdeviceptr source = memoryOf(from), target = memoryOf(to);
  noteTrials(fact, [&] {
    setWord(source, kOld);
    storeLater(writer, source, kTrialMs);
    justBefore(copier);
    MUST(cuMemcpyAsync, target, source, bytes, copier);
    return nameOfWord(wordAt(target));
  });
}

void byLegacyRule(const std::string& on, CUstream writer, CUstream copier) {
  const auto between = [&](Kind from, Kind to, size_t bytes) {
    const std::string copy = std::to_string(bytes) + " bytes from " + nameOf(from) + " to " + nameOf(to);
    noteCopy(copy + on, writer, copier, from, to, bytes);
  };
  between(Kind::pinned, Kind::device, kLargestEarlyUpload);
  between(Kind::pinned, Kind::device, kLargestEarlyUpload + 1);
  for (Kind from : {Kind::registered, Kind::managed}) between(from, Kind::device, 4);
  for (Kind to : {Kind::async, Kind::mapped, Kind::managed, Kind::pinned}) between(Kind::pinned, to, 4);

  CUevent event = newEvent();
  const auto after = [&](const std::string& what, const Work& work) {
    noteCopy("upload after " + what + on, writer, copier, Kind::pinned, Kind::device, 4, work);
  };
  after("a kernel", quickKernel);
  after("a record", [&](CUstream) { MUST(cuEventRecord, event, copier); });
  after("a wait for the writer", [&](CUstream) { orderByEvent(event, writer, copier); });

  CUdeviceptr source = addressOf(pinnedMemory(4)), target = deviceMemory(4);
  noteOrder("write of an upload" + on, [&] {
    storeLater(writer, target, kTrialMs);
    MUST(cuMemcpyAsync, target, source, 4, copier);
    return wordAt(target) == kOld;
  });
}

void afterHostFunction(CUstream stream, Kind host, Kind other) {
  CUdeviceptr touched = memoryOf(host), far = memoryOf(other);
  const auto describe = [](bool waited, uint32_t word) {
    return (waited ? "waits, " : "does not wait, ") + nameOfWord(word);
  };
  const std::function<void()> write = [&] { hostWord(touched) = kNew; };
  noteTrials("host function writes " + nameOf(host) + ", copy to " + nameOf(other), [&] {
    hostWord(touched) = kOld;
    slowHostFunction(stream, write);
    MUST(cuMemcpyAsync, far, touched, 4, stream);
    const bool waited = slowWorkIsDone();
    return describe(waited, wordAt(far));
  });

  uint32_t seen = 0;
  const std::function<void()> read = [&] { seen = hostWord(touched); };
  setWord(far, kNew);
  noteTrials("host function reads " + nameOf(host) + ", copy from " + nameOf(other), [&] {
    hostWord(touched) = kOld;
    slowHostFunction(stream, read);
    MUST(cuMemcpyAsync, touched, far, 4, stream);
    const bool waited = slowWorkIsDone();
    MUST(cuStreamSynchronize, stream);
    return describe(waited, seen);
  });
}

void graphWithPageableDownload(CUstream stream) {
  CUdeviceptr device = deviceMemory(4), pageable = memoryOf(Kind::pageable);
  CUgraphExec download = executableOf([&](CUstream capturing) {
    slowKernel(capturing);
    MUST(cuMemcpyAsync, pageable, device, 4, capturing);
  });
  noteOrder("host after launching a pageable download", [&] {
    MUST(cuGraphLaunch, download, stream);
    return slowWorkIsDone();
  });
}

// No slow work can widen this race, so it is tried many times. One early read proves it.
void synchronousUpload(CUstream reader, const std::string& kind, uint32_t* (*hostMemory)(size_t)) {
  constexpr size_t kBytes = 8 * kMiB;
  CUdeviceptr device = deviceMemory(kBytes), lastWord = device + kBytes - 4, seen = deviceMemory(4);
  const uint32_t* source = hostMemory(kBytes);
  bool landed = true;
  for (int attempt = 0; attempt < 50; attempt++) {
    setWord(lastWord, kNew);
    MUST(cuMemcpyHtoD, device, source, kBytes);
    copyWord(reader, seen, lastWord);
    landed &= wordAt(seen) == kOld;
  }
  noteWhether("synchronous " + kind + " upload has landed when it returns", landed);
}

}  // namespace

void probeCopyOrder() {
  prepareTrials();
  const Streams streams;
  byLegacyRule(" on legacy", streams.blocking, streams.legacy);
  byLegacyRule(" on a blocking stream", streams.legacy, streams.blocking);
  for (Kind host : {Kind::pinned, Kind::pageable}) {
    for (Kind other : {Kind::device, Kind::pinned, Kind::pageable}) afterHostFunction(streams.first, host, other);
  }
  graphWithPageableDownload(streams.first);
  synchronousUpload(streams.first, "pinned", pinnedMemory);
  synchronousUpload(streams.first, "pageable", pageableMemory);
}
