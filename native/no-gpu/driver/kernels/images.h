// What `check` has read in a module's image. src/recorder/modules/module.ts explains each field.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "../handles.h"

namespace nogpu {

enum Use : unsigned {
  kReads = 1,
  kWrites = 2,
  kAtomics = 4,
  kUnknownUse = 8,
  kSignals = 16,
  kReadsBeyond = 32,
  kWritesBeyond = 64,
  kBelow = 128,
};

struct Kernel {
  struct Pointer {
    size_t offset;
    unsigned use;
    // `shiftBytes` is 0 if it has no shift.
    size_t shiftOffset, shiftBytes;
    int64_t scale;
  };
  struct UsedVariable {
    size_t index;
    unsigned use;
  };

  std::string name;
  bool hasPtx;
  // `mostThreads` is 0 if it sets no bound.
  uint64_t sharedBytes, mostThreads;
  // The architecture of its module, or 0 if that is not known.
  int architecture;
  // The size of all its module's `__constant__` variables.
  uint64_t constantBytes;
  // Each parameter's offset and size. `argumentBytes` is the size of them all.
  std::vector<size_t> offsets, sizes;
  size_t argumentBytes = 0;
  std::vector<Pointer> pointers;
  std::vector<UsedVariable> variables;
  // Whether each warning has been given, so that it is given once.
  mutable bool saidNoPtx = false, saidUnseenPointers = false;
};

struct Variable {
  std::string name;
  uint64_t bytes;
  bool isManaged;
  std::string initial;
};

struct Image {
  std::vector<Kernel> kernels;
  std::vector<Variable> variables;
  std::unordered_map<std::string_view, size_t> kernelIndices, variableIndices;

  // These refuse a name that it lacks.
  size_t kernelNamed(const char* name) const;
  size_t variableNamed(const char* name) const;
};

// As in src/recorder/modules/bytes.ts.
constexpr uint64_t kMostImageBytes = 1 << 30;

// PTX texts, cubins and fatbins that make up one module.
using Parts = std::vector<std::string_view>;

// The options of a load or a link. Nothing is compiled, so only those that give results matter.
struct JitOptions {
  unsigned count = 0;
  const int* keys = nullptr;
  void** values = nullptr;

  void check() const;
  // Fills the logs. `error` is empty after a success.
  void report(const std::string& error) const;
};

// The program gives no size, so it comes from the image's own header.
Parts partsAt(const void* image);
std::string contentsOfFile(const char* path);

// Has `check` read the image, and releases the lock while it waits. If it throws, the report says why.
std::shared_ptr<const Image> readImage(const Parts& parts, const JitOptions& options = {});

// What cuLinkComplete gives: an image that `partsAt` takes apart again.
std::string bundleOf(const Parts& parts);
// Like `partsAt`, for an image whose size is known.
Parts partsIn(std::string_view bytes);

}  // namespace nogpu
