#include "parameters.h"

#include <cstring>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "../log/log.h"

namespace recorder {

using namespace driver;

namespace {

constexpr size_t kTensorMapBytes = 128, kTensorMapAlign = 64;
// A parameter below this is taken for a count. The bits of nearly any float, read as an integer, are above it.
constexpr uint64_t kLargestCount = 1 << 29;

struct Kernel {
  uint64_t id;
  std::vector<std::pair<size_t, size_t>> offsetsAndSizes;
};

std::mutex kernelsLock;
auto& kernels = *new std::unordered_map<Handle, std::shared_ptr<const Kernel>>;
uint64_t lastId = 0;

std::shared_ptr<const Kernel> kernelOf(Handle function) {
  {
    const std::lock_guard held(kernelsLock);
    if (const auto known = kernels.find(function); known != kernels.end()) return known->second;
  }
  const auto kernel = std::make_shared<Kernel>();
  const char* name = "";
  const bool isFunction = !cuFuncGetName(&name, function);
  if (!isFunction) cuKernelGetName(&name, function);
  const auto describeParameter = isFunction ? cuFuncGetParamInfo : cuKernelGetParamInfo;
  for (size_t index = 0, offset, bytes; !describeParameter(function, index, &offset, &bytes); index++)
    kernel->offsetsAndSizes.emplace_back(offset, bytes);

  const std::lock_guard held(kernelsLock);
  static Shape named(places, "kernel id");
  named.write({kernel->id = ++lastId}, {}, name);
  return kernels[function] = kernel;
}

// `extra` is a list of keys and values.
const void* valueIn(void** extra, uintptr_t key) {
  for (; extra && extra[0]; extra += 2)
    if (reinterpret_cast<uintptr_t>(extra[0]) == key) return extra[1];
  return nullptr;
}

bool couldBeAddress(uint64_t word) { return word >> 32 && !(word >> 47); }

uint64_t wordAt(const char* at) {
  uint64_t word;
  memcpy(&word, at, sizeof word);
  return word;
}

}  // namespace

KernelArguments argumentsOf(Handle function, void** parameters, void** extra) {
  const auto kernel = kernelOf(function);
  KernelArguments found{kernel->id, {}};
  const auto* packed = static_cast<const char*>(valueIn(extra, kBufferKey));
  const auto* packedBytes = static_cast<const size_t*>(valueIn(extra, kBufferSizeKey));
  if (!parameters && !packed) return found;
  size_t index = 0;
  for (const auto& [offset, bytes] : kernel->offsetsAndSizes) {
    const char* value = parameters ? static_cast<const char*>(parameters[index++]) : packed + offset;
    // The driver may not have validated the parameters yet.
    if (!value || (!parameters && packedBytes && offset >= *packedBytes)) continue;
    uint64_t number = kLargestCount;
    if (bytes == 4 || bytes == 8) memcpy(&(number = 0), value, bytes);
    if (number < kLargestCount) found.counts = hashed(found.counts, number + offset);
    for (size_t at = 0; at + 8 <= bytes; at += 8) {
      const uint64_t word = wordAt(value + at);
      if (!couldBeAddress(word)) continue;
      // A tensor map is opaque, but starts with an address. In a list of pointers, the next word would be a similar
      // address.
      const bool isLikeMap =
          at % kTensorMapAlign == 0 && at + kTensorMapBytes <= bytes && wordAt(value + at + 8) >> 40 != word >> 40;
      found.addresses.push_back(word * kPositions + (bytes == 8  ? kWholeParameter
                                                     : isLikeMap ? kLikeTensorMap
                                                                 : kInStruct));
    }
  }
  return found;
}

uint64_t kernelIdOf(Handle function) { return kernelOf(function)->id; }

void forgetKernels() {
  const std::lock_guard held(kernelsLock);
  kernels.clear();
}

}  // namespace recorder
