// The bytes that one launch touched, as the sweeper's messages bring them in.
#pragma once

#include <cstddef>
#include <vector>

#include "../access.h"
#include "../gpu/shadow.h"

namespace recorder {

// What is known of a launch, apart from the bytes that it touched.
struct Outcome {
  bool isComplete = true;
  uint32_t micros = 0;
  bool mayPoll = false;
};

// The numbers of a group are: node, kind, address, bytes of a run, runs, pitch.
constexpr size_t kGroupNumbers = 6;
void logFootprint(uint64_t launch, Outcome outcome, const std::vector<uint64_t>& groups);

class Footprint {
 public:
  void add(const Message& message);
  // Writes it to the log `touches`, and gives its ranges.
  std::vector<Access> finish(uint64_t launch, Outcome outcome);

 private:
  struct Range {
    uint32_t node, kind;
    uint64_t start, end;
  };
  void join(uint64_t gapBytes);
  void bound();

  std::vector<Range> ranges_;
};

}  // namespace recorder
