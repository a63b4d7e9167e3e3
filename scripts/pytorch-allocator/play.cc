// Plays a script on PyTorch's own caching allocator, and prints the snapshot. README.md has the commands.
#include <c10/cuda/CUDAStream.h>
#if RELEASE >= 203
#include <c10/cuda/CUDAAllocatorConfig.h>
#endif

#include <map>

#include "card.h"
#include "snapshot.h"

// ATen normally supplies this.
namespace c10::cuda::_internal {
void setHasPrimaryContext(bool (*)(DeviceIndex));
}

namespace {

using PoolId = c10::cuda::MempoolId_t;

std::map<std::string, c10::DataPtr> tensors;
std::map<std::string, PoolId> pools;

std::string word(std::istream& line) {
  std::string text;
  line >> text;
  return text;
}

size_t bytesOf(const std::string& text) {
  const size_t unit = std::string("KMG").find(text.back());
  return size_t(std::stod(text) * double(size_t{1} << (unit == std::string::npos ? 0 : 10 * (unit + 1))));
}

c10::cuda::CUDAStream streamOf(const std::string& number) {
  if (number.empty() || number == "0") return c10::cuda::getDefaultCUDAStream(0);
  return c10::cuda::getStreamFromExternal(cudaStream_t(std::stoul(number) * 4096), 0);
}

void record(bool enabled) {
  const auto noStack = +[] { return std::shared_ptr<c10::GatheredContext>(); };
#if RELEASE >= 211
  allocator::recordHistory(enabled, noStack, 1 << 26, allocator::RecordContext::NEVER, false, {});
#elif RELEASE >= 208
  allocator::recordHistory(enabled, noStack, 1 << 26, allocator::RecordContext::NEVER, false);
#else
  allocator::recordHistory(enabled, noStack, 1 << 26, allocator::RecordContext::NEVER);
#endif
}

void start() {
  static bool started = false;
  if (std::exchange(started, true)) return;
  c10::cuda::_internal::setHasPrimaryContext([](c10::DeviceIndex) { return true; });
  allocator::init(1);
  record(true);
}

void beginCapture(PoolId pool, cudaStream_t stream) {
#if RELEASE >= 203
  allocator::beginAllocateToPool(0, pool, [=](cudaStream_t other) { return other == stream; });
#else
  allocator::beginAllocateStreamToPool(0, stream, pool);
#endif
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
#if RELEASE >= 213
  allocator::markCaptureBegin(0);
#endif
}

void endCapture(PoolId pool, cudaStream_t stream) {
  cudaStreamEndCapture(stream, nullptr);
#if RELEASE >= 213
  allocator::markCaptureEnd(0);
#endif
#if RELEASE >= 203
  allocator::endAllocateToPool(0, pool);
#else
  allocator::endAllocateStreamToPool(0, stream);
#endif
}

// These make the calls that `torch.cuda.MemPool` and `use_mem_pool` make.
#if RELEASE >= 210
void makePool(const std::string& name, std::istream& options) {
  static unsigned made = 0;
  const PoolId pool = pools[name] = {0, ++made};
  allocator::createOrIncrefPool(0, pool);
  for (std::string option; options >> option;) {
    TORCH_CHECK(option == "no_split" || option == "use_on_oom", "No such option");
    if (option == "no_split") allocator::setNoSplit(0, pool);
#if RELEASE >= 211
    else allocator::setUseOnOOM(0, pool, true);
#else
    else allocator::setUseOnOOM(0, pool);
#endif
  }
}

void deletePool(PoolId pool) {
#if RELEASE >= 211
  allocator::setUseOnOOM(0, pool, false);
#endif
  allocator::releasePool(0, pool);
  allocator::emptyCache(pool);
}

void enter(PoolId pool) {
  allocator::beginAllocateToPool(0, pool, [](cudaStream_t) { return true; });
}

void leave(PoolId pool) {
  allocator::endAllocateToPool(0, pool);
  allocator::releasePool(0, pool);
}
#else
void makePool(const std::string&, std::istream&) { TORCH_CHECK(false, "Pools are played from 2.10 on"); }
void deletePool(PoolId) {}
void enter(PoolId) {}
void leave(PoolId) {}
#endif

void allocate(std::istream& line) {
  const std::string name = word(line), size = word(line), stream = word(line), pool = word(line);
  c10::cuda::setCurrentCUDAStream(streamOf(stream));
  if (!pool.empty()) enter(pools.at(pool));
  try {
    tensors[name] = allocator::get()->allocate(bytesOf(size));
  } catch (const c10::OutOfMemoryError&) {
    // The trace has it, and the script goes on, as a program that catches the error does.
  }
  if (!pool.empty()) leave(pools.at(pool));
}

void play(const std::string& command, std::istream& line) {
  if (command == "alloc") return allocate(line);
  if (command == "empty_cache") return allocator::emptyCache();
  const std::string name = word(line);
  if (command == "free") tensors.erase(name);
  else if (command == "record_stream") allocator::recordStream(tensors[name], streamOf(word(line)));
  else if (command == "sync") name.empty() ? cudaDeviceSynchronize() : cudaStreamSynchronize(streamOf(name));
  else if (command == "fraction") allocator::setMemoryFraction(std::stod(name), 0);
  else if (command == "history") record(name == "on");
  else if (command == "pool") makePool(name, line);
  else if (command == "enter") enter(pools.at(name));
  else if (command == "leave") leave(pools.at(name));
  else if (command == "delete_pool") deletePool(pools.at(name));
  else if (command == "begin_capture")
    beginCapture(pools.try_emplace(name, pools.size() + 1, 0).first->second, streamOf(word(line)));
  else if (command == "end_capture") endCapture(pools.at(name), streamOf(word(line)));
  else if (command == "delete_graph") allocator::releasePool(0, pools.at(name));
  else TORCH_CHECK(false, "No such command");
}

}  // namespace

int main() {
  std::string text;
  try {
    while (std::getline(std::cin, text)) {
      std::istringstream line(text.substr(0, text.find('#')));
      const std::string command = word(line);
      if (command == "card") card.totalBytes = bytesOf(word(line));
      else if (command == "taken") card.takenBytes = bytesOf(word(line));
      else if (command == "addresses") card.order = word(line).at(0);
      else if (!command.empty()) start(), play(command, line);
    }
    start();
    printSnapshot();
  } catch (const std::exception& error) {
    const std::string message = error.what();
    std::cerr << text << ": " << message.substr(0, message.find('\n')) << "\n";
    std::_Exit(1);
  }
  std::cout.flush();
  std::_Exit(0);  // Tensors that are still live must not be freed after the allocator has gone.
}
