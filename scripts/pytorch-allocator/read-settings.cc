// Prints the settings that PyTorch reads from the environment, or exits with 1 if it refuses them. The output is
// [max split (0 for none), non-split rounding, large segment, collection threshold, expandable, fraction, [divisions]],
// with sizes in MiB.
#include <cstdio>
#include <cstdlib>
#include <exception>

#if RELEASE >= 210
#include <c10/core/AllocatorConfig.h>
using Shared = c10::CachingAllocator::AcceleratorAllocatorConfig;
#endif
#ifndef CPU_BUILD
#include <c10/cuda/CUDAAllocatorConfig.h>
using Cuda = c10::cuda::CUDACachingAllocator::CUDAAllocatorConfig;
#endif
#if RELEASE < 210
using Shared = Cuda;
#endif

int main() try {
  size_t roundingBytes = 20 << 20, segmentBytes = 20 << 20;
  double fraction = 1;
#ifdef CPU_BUILD
  // A CPU build has only the keys that all devices share, and ignores any other key until a device has registered.
  Shared::registerDeviceConfigParserHook([](const std::string&) {}, {});
#elif RELEASE >= 210
  fraction = Cuda::per_process_memory_fraction();
#endif
#if RELEASE >= 206
  roundingBytes = Shared::max_non_split_rounding_size();
#endif
#if RELEASE >= 211
  segmentBytes = Shared::large_segment_size();
#endif
#if RELEASE >= 210
  const bool expandable = Shared::use_expandable_segments();
#else
  const bool expandable = Cuda::expandable_segments();
#endif
  const size_t splitBytes = Shared::max_split_size();
  std::printf("[%zu,%zu,%zu,%.17g,%d,%.17g,[", splitBytes == size_t(-1) ? 0 : splitBytes >> 20, roundingBytes >> 20,
              segmentBytes >> 20, Shared::garbage_collection_threshold(), expandable, fraction);
  for (int power = 20; power < 36; power++) {
    std::printf("%zu%s", Shared::roundup_power2_divisions(size_t{1} << power), power < 35 ? "," : "]]\n");
  }
} catch (const std::exception&) {
  std::_Exit(1);
}
