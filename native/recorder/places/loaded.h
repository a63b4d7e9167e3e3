// What the dynamic loader knows of the program and its libraries.
#pragma once

#include <link.h>

#include <cstdint>

namespace recorder::stacks {

// After a library is unloaded, another may get its addresses.
inline uint64_t countUnloads() {
  uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t, void* result) {
        *static_cast<uint64_t*>(result) = module->dlpi_subs;
        return 1;
      },
      &count);
  return count;
}

struct Owner {
  // On return from `ownerOf`, the address within the owner's file.
  uintptr_t address;
  // Empty for the program itself, and null for code that is in no file.
  const char* path = nullptr;
};

inline Owner ownerOf(uintptr_t address) {
  Owner found{address};
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t, void* result) {
        Owner& owner = *static_cast<Owner*>(result);
        for (const auto* segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
          const uintptr_t start = module->dlpi_addr + segment->p_vaddr;
          if (segment->p_type != PT_LOAD || owner.address - start >= segment->p_memsz) continue;
          owner = {owner.address - module->dlpi_addr, module->dlpi_name};
          return 1;
        }
        return 0;
      },
      &found);
  return found;
}

}  // namespace recorder::stacks
