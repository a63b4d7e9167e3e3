#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace recorder {

// Reads the process's own memory. In a fault's handler it must be _wary_, and test each page first: any page of the
// heap may be protected, and the fault may have stopped the interpreter halfway through a change. What cannot be read
// is then zero, or empty.
class Memory {
 public:
  explicit Memory(bool isWary) : isWary_(isWary) {}

  template <class Value = uintptr_t>
  Value at(uintptr_t address) {
    Value value{};
    if (canRead(address, sizeof value)) memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
    return value;
  }

  std::string_view bytes(uintptr_t address, size_t count) {
    return canRead(address, count) ? std::string_view(reinterpret_cast<const char*>(address), count) : "";
  }

  bool canRead(uintptr_t address, size_t count) {
    if (!isWary_) return true;
    for (uintptr_t page = address / kPageBytes; page * kPageBytes < address + count; page++)
      if (!canReadPage(page)) return false;
    return true;
  }

 private:
  static constexpr size_t kPageBytes = 4096, kKnownPages = 16, kSignalSetBytes = 8;

  // The kernel reads the signal set before it looks at the first argument, so this call changes nothing and fails with
  // EFAULT or EINVAL. Unlike process_vm_readv, no sandbox forbids it.
  bool canReadPage(uintptr_t page) {
    if (page == 0) return false;
    uintptr_t& known = readable_[page % kKnownPages];
    if (known == page) return true;
    syscall(SYS_rt_sigprocmask, -1, page * kPageBytes, nullptr, kSignalSetBytes);
    if (errno == EFAULT) return false;
    known = page;
    return true;
  }

  const bool isWary_;
  uintptr_t readable_[kKnownPages] = {};
};

}  // namespace recorder
