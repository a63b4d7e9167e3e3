#include "code.h"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <iterator>

#include "range.h"

namespace recorder::watch {
namespace {

struct Library {
  const char* name;
  bool isTool;
  Range code;
};

Library libraries[] = {
    {"libcuda.so", true, {}}, {"libsanitizer-public.so", true, {}}, {"libmemtwin-recorder.so", true, {}},
    {"libc.so", false, {}},   {"libpthread.so", false, {}},
};

// No table gives the size of the memmove that was chosen for this CPU. Each of glibc's is about this long.
constexpr uint64_t kMemmoveBytes = 2048;
Range memmoveCode;

int noteLibrary(dl_phdr_info* loaded, size_t, void*) {
  const char* const slash = strrchr(loaded->dlpi_name, '/');
  for (Library& library : libraries) {
    if (strncmp(slash ? slash + 1 : loaded->dlpi_name, library.name, strlen(library.name))) continue;
    for (const auto* part = loaded->dlpi_phdr; part != loaded->dlpi_phdr + loaded->dlpi_phnum; part++)
      if (part->p_type == PT_LOAD && part->p_flags & PF_X)
        library.code = Range::of(loaded->dlpi_addr + part->p_vaddr, part->p_memsz);
  }
  return 0;
}

bool isIn(bool isTool, uint64_t address) {
  return std::any_of(std::begin(libraries), std::end(libraries),
                     [&](const Library& library) { return library.isTool == isTool && library.code.has(address); });
}

uint64_t instructionOf(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RIP]; }

}  // namespace

void findLibraries() {
  dl_iterate_phdr(noteLibrary, nullptr);
  memmoveCode = Range::of(reinterpret_cast<uint64_t>(dlsym(RTLD_DEFAULT, "memmove")), kMemmoveBytes);
}

bool isInCLibrary(const ucontext_t& context) { return isIn(false, instructionOf(context)); }

bool mayReadTooFar(const ucontext_t& context) {
  return isInCLibrary(context) && !memmoveCode.has(instructionOf(context));
}

bool isInToolCode(const ucontext_t& context) {
  // memcpy and memset keep nothing on the stack, so its top word is their return address.
  const auto* const top = reinterpret_cast<const uint64_t*>(context.uc_mcontext.gregs[REG_RSP]);
  return isIn(true, isInCLibrary(context) ? *top : instructionOf(context));
}

}  // namespace recorder::watch
