// What a launch would touch: the addresses among its arguments, with what its kernel does to each.
#include <cstring>

#include "../entry/recording.h"
#include "../memory/bytes.h"
#include "../memory/mappings.h"
#include "beyond.h"
#include "launch.h"
#include "modules.h"

namespace nogpu {
namespace {

using recorder::Access;
using recorder::AccessKind;

constexpr unsigned kDirectUses = kReads | kWrites | kAtomics, kUsesBeyond = kReadsBeyond | kWritesBeyond;

// Global, so that launches reuse their capacity.
auto& accesses = lasting<std::vector<Access>>();
auto& outputs = lasting<std::vector<Allocation*>>();

AccessKind kindOf(unsigned use, bool isGuess) {
  const bool changes = use & (kWrites | kAtomics);
  if (isGuess) return changes ? recorder::kMayWrite : recorder::kMayRead;
  if (!changes) return recorder::kRead;
  return use & (kWrites | kReads) ? recorder::kWrite : recorder::kAtomic;
}

// The shift parameter is read as signed. An unsigned one that looks negative leads outside the allocation, so the
// caller ignores it.
int64_t shiftOf(const Kernel::Pointer& pointer, const char* arguments) {
  if (pointer.shiftBytes == 0 || pointer.shiftBytes > sizeof(uint64_t)) return 0;
  uint64_t bits = 0;
  memcpy(&bits, arguments + pointer.shiftOffset, pointer.shiftBytes);
  const int spareBits = 64 - 8 * pointer.shiftBytes;
  int64_t bytes;
  return __builtin_mul_overflow(int64_t(bits << spareBits) >> spareBits, pointer.scale, &bytes) ? 0 : bytes;
}

// The kernel does not run, so its output would still hold the previous owner's bytes. A program such as Thrust could
// read those as a huge count, so they are zeroed.
void markAsOutput(Allocation& allocation) {
  const bool isUntouched = !std::exchange(allocation.isKernelsOutput, true) && !allocation.isTarget;
  if (isUntouched && allocation.kind <= Allocation::kPooled) fillBytes(allocation.start, 0, allocation.bytes);
}

class Footprint {
 public:
  explicit Footprint(const Context& context) : context_(context), search_(context) {
    accesses.clear();
    outputs.clear();
  }

  void addPointer(const Kernel::Pointer& pointer, const char* arguments) {
    Address address;
    memcpy(&address, arguments + pointer.offset, sizeof address);
    if (!couldBeAddress(address)) return;
    Allocation* allocation = allocationAt(address);
    const Address shifted = address + shiftOf(pointer, arguments);
    if (allocation && shifted >= allocation->start && shifted < allocation->end()) address = shifted;

    const unsigned use = pointer.use;
    if (allocation && isThere(context_, *allocation, address, use & (kWrites | kAtomics))) {
      if (address != allocation->start) listener->onInnerPointer();
      add(*allocation, address, usableEnd(*allocation, address), use, false);
      addBelow(*allocation, address, use);
    } else if (isJustPastEnd(address)) {
      addBelow(*allocationAt(address - 1), address, use);
    } else if (use & (kDirectUses | kUsesBeyond)) {
      accesses.push_back({recorder::kUnreachable + kindOf(use, false), address, 1});
    }
  }

  void addVariable(Address address, unsigned use) {
    Allocation* allocation = allocationAt(address);
    if (allocation) add(*allocation, address, allocation->end(), use, false);
  }

  // Gives whether it saw all the pointers that the kernel would load.
  bool finish() {
    sawAll_ &= search_.lookDeeper();
    for (const auto& [allocation, lowest, end, isWritten] : search_.targets())
      push(*allocation, isWritten ? recorder::kMayWrite : recorder::kMayRead, lowest, end);
    for (const Address freed : search_.freed()) accesses.push_back({recorder::kMayRead, freed, 1});
    // Outputs are marked last, so that this launch's own writes do not make its tables of pointers look unreliable.
    for (Allocation* output : outputs) markAsOutput(*output);
    return sawAll_;
  }

 private:
  // Whether this is a one-past-the-end pointer. Allocations are adjacent, so it is not taken for one if it is also the
  // start of another allocation, live or freed.
  bool isJustPastEnd(Address address) const {
    const Allocation* own = allocationAt(address);
    if (own ? own->start == address : wasFreedAt(address)) return false;
    const Allocation* before = allocationAt(address - 1);
    return before && isThere(context_, *before, address - 1, false) && usableEnd(*before, address - 1) == address;
  }

  void push(Allocation& allocation, AccessKind kind, Address start, Address end) {
    accesses.push_back({kind, start, end - start});
    if (kind != recorder::kRead && kind != recorder::kMayRead) outputs.push_back(&allocation);
  }

  void add(Allocation& allocation, Address start, Address end, unsigned use, bool isGuess) {
    isGuess |= use & kSignals && allocation.isHostVisible();
    const AccessKind kind = kindOf(use, isGuess);
    if (use & kDirectUses) push(allocation, kind, start, end);
    const bool isCovered = use & kDirectUses && kind == recorder::kMayWrite;
    if (use & kUnknownUse && !isCovered) push(allocation, recorder::kMayWrite, start, end);
    if (use & kUsesBeyond) sawAll_ &= search_.lookIn(allocation, start, end, use & kWritesBeyond);
  }

  void addBelow(Allocation& allocation, Address address, unsigned use) {
    if (!(use & kBelow) || address == allocation.start) return;
    const Mapping* mapping = mappingAt(address - 1);
    if (mapping || allocation.kind != Allocation::kReserved)
      add(allocation, mapping ? mapping->start : allocation.start, address, use, true);
  }

  const Context& context_;
  PointerSearch search_;
  bool sawAll_ = true;
};

void sayOnce(bool& wasSaid, const char* action, const Kernel& kernel) {
  if (!wasSaid) listener->onNotice(action, kernel.name.c_str());
  wasSaid = true;
}

}  // namespace

void announce(const KernelLaunch& launch, const Context& context, Handle node) {
  const Kernel& kernel = *launch.kernel;
  Footprint footprint(context);
  for (const Kernel::Pointer& pointer : kernel.pointers) footprint.addPointer(pointer, launch.arguments.data());
  // A graph can outlive the module, and its variables.
  if (const Function* function = kernel.variables.empty() ? nullptr : findFunction(launch.function))
    for (const auto& [index, use] : kernel.variables)
      footprint.addVariable(function->module->variables[index].address, use);
  if (!footprint.finish()) sayOnce(kernel.saidUnseenPointers, "unseen-pointers", kernel);
  if (!kernel.hasPtx) sayOnce(kernel.saidNoPtx, "no-ptx", kernel);
  listener->onKernel(node, launch.function, accesses);
}

}  // namespace nogpu
