// Prints what `torch.cuda.memory._snapshot()` would give, with only the fields that this release writes.
#pragma once

#include <c10/cuda/CUDACachingAllocator.h>

#include <iomanip>
#include <iostream>
#include <sstream>

namespace allocator = c10::cuda::CUDACachingAllocator;

template <typename Items, typename Print>
std::string list(const Items& items, Print print) {
  std::ostringstream out;
  const char* separator = "";
  for (const auto& item : items) print(out << std::exchange(separator, ",\n"), item);
  return "[" + out.str() + "]";
}

inline std::string pair(c10::cuda::MempoolId_t id) {
  return "[" + std::to_string(id.first) + "," + std::to_string(id.second) + "]";
}

inline const char* truth(bool value) { return value ? "true" : "false"; }

inline void printSegment(std::ostream& out, const allocator::SegmentInfo& segment) {
  size_t address = segment.address;
  const auto printBlock = [&](std::ostream& out, const auto& block) {
    const char* state = block.allocated ? "active_allocated" : block.active ? "active_pending_free" : "inactive";
    out << R"({"address":)" << std::exchange(address, address + block.size) << R"(,"size":)" << block.size
        << R"(,"requested_size":)" << block.requested_size << R"(,"state":")" << state << R"(","frames":[]})";
  };
  out << R"({"device":0,"address":)" << segment.address << R"(,"total_size":)" << segment.total_size << R"(,"stream":)"
      << uintptr_t(segment.stream) << R"(,"segment_type":")" << (segment.is_large ? "large" : "small")
      << R"(","segment_pool_id":)" << pair(segment.owner_private_pool_id) << R"(,"is_expandable":)"
      << truth(segment.is_expandable) << R"(,"blocks":)" << list(segment.blocks, printBlock) << "}";
}

inline void printEvent(std::ostream& out, const allocator::TraceEntry& event) {
  static const char* const ACTIONS[] = {"alloc",         "free_requested", "free_completed",
                                        "segment_alloc", "segment_free",   "segment_map",
                                        "segment_unmap", "snapshot",       "oom"};
  out << R"({"action":")" << ACTIONS[event.action_]
      << (event.action_ == event.OOM ? R"(","device_free":)" : R"(","addr":)") << event.addr_ << R"(,"size":)"
      << event.size_ << R"(,"stream":)" << uintptr_t(event.stream_);
  // Replay infers the release from which of these fields are there. A real time would make each run's output differ.
  static int microseconds = 0;
  if (RELEASE >= 202) out << R"(,"time_us":)" << ++microseconds;
  if (RELEASE >= 208) out << R"(,"compile_context":"N/A")";
  if (RELEASE >= 210) out << R"(,"user_metadata":"")";
#if RELEASE >= 208
  // Python has these from 2.12 on. Before that, they are a way to see which pool served a request.
  if (RELEASE >= 212 || getenv("SHOW_POOLS")) out << R"(,"pool_id":)" << pair(event.mempool_);
#endif
  out << R"(,"frames":[]})";
}

#if RELEASE >= 203
inline void printSettings(const allocator::AllocatorConfigInfo& settings) {
  std::cout << R"(,"allocator_settings":{"PYTORCH_CUDA_ALLOC_CONF":)" << std::quoted(settings.last_allocator_settings)
            << R"(,"max_split_size":)" << int64_t(settings.max_split_size) << R"(,"garbage_collection_threshold":)"
            << std::setprecision(15) << settings.garbage_collection_threshold << R"(,"expandable_segments":)"
            << truth(settings.expandable_segments) << R"(,"pinned_num_register_threads":)"
            << settings.pinned_num_register_threads;
#if RELEASE >= 209
  std::cout << R"(,"graph_capture_record_stream_reuse":)" << truth(settings.graph_capture_record_stream_reuse);
#endif
#if RELEASE >= 213
  std::cout << R"(,"max_round_threshold":)" << int64_t(settings.max_round_threshold);
#endif
  std::cout << R"(,"roundup_power2_divisions":{)";
  size_t megabytes = 1;
  for (size_t parts : settings.roundup_power2_divisions) {
    std::cout << (megabytes > 1 ? ",\"" : "\"") << megabytes << "\":" << parts;
    megabytes *= 2;
  }
  std::cout << "}}";
}
#endif

inline void printSnapshot() {
  const auto snapshot = allocator::snapshot();
  std::cout << R"({"segments":)" << list(snapshot.segments, printSegment) << R"(,"device_traces":[)"
            << list(snapshot.device_traces[0], printEvent) << "]";
#if RELEASE >= 203
  printSettings(snapshot.config_metadata);
#endif
  if (RELEASE >= 205) std::cout << R"(,"external_annotations":[])";
  const auto stats = allocator::getDeviceStats(0);
  std::cout << R"(,"counters":{"peakRequestedBytes":)" << stats.requested_bytes[0].peak << R"(,"peakAllocatedBytes":)"
            << stats.allocated_bytes[0].peak << R"(,"peakReservedBytes":)" << stats.reserved_bytes[0].peak
            << R"(,"reservedBytes":)" << stats.reserved_bytes[0].current << R"(,"retries":)" << stats.num_alloc_retries
            << R"(,"ooms":)" << stats.num_ooms << "}}\n";
}
