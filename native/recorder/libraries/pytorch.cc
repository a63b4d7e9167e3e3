#include "pytorch.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <utility>

#include "libraries.h"

namespace recorder {
namespace {

constexpr char kLibrary[] = "libc10_cuda.so";
// c10::cuda::CUDACachingAllocator::allocator, a pointer to the back end in use.
constexpr char kAllocator[] = "_ZN3c104cuda20CUDACachingAllocator9allocatorE";
constexpr char kCachingClass[] = "N3c104cuda20CUDACachingAllocator6Native22NativeCachingAllocatorE";
constexpr char kBaseClass[] = "N3c109AllocatorE";
// In c10::Allocator, `DataPtr allocate(size_t)` follows the destructor, which has two slots.
constexpr size_t kAllocateSlot = 2;

#ifdef __x86_64__
constexpr bool kKnowsCallingConvention = true;
#else
constexpr bool kKnowsCallingConvention = false;
#endif

// All integer argument and result registers are passed through, in case a later PyTorch has another method in the slot.
struct Returned {
  uint64_t first, second;
};
using Method = Returned (*)(void* result, void* self, uint64_t bytes, uint64_t, uint64_t, uint64_t);

std::atomic<void*> allocator{nullptr};
std::atomic<Method> realAllocate{nullptr};
thread_local uint64_t askedBytes = 0;

Returned allocate(void* result, void* self, uint64_t bytes, uint64_t fourth, uint64_t fifth, uint64_t sixth) {
  // Running out of memory throws through here, and what PyTorch calls on the way may allocate too.
  struct Restore {
    uint64_t outer;
    ~Restore() { askedBytes = outer; }
  } const restore{std::exchange(askedBytes, self == allocator ? bytes : 0)};
  return realAllocate.load()(result, self, bytes, fourth, fifth, sixth);
}

// Under single inheritance from c10::Allocator, the vtable starts with that class's methods.
bool isCachingAllocator(void* const* methods) {
  const auto* type = static_cast<const std::type_info*>(methods[-1]);
  if (!type || strcmp(type->name(), kCachingClass) != 0) return false;
  while (const auto* derived = dynamic_cast<const abi::__si_class_type_info*>(type)) type = derived->__base_type;
  return strcmp(type->name(), kBaseClass) == 0;
}

// How the loader left a page of a library, or -1 if the page is in none.
int protectionOf(uintptr_t page, uintptr_t pageBytes) {
  struct Search {
    uintptr_t start, end;
    int protection;
  } search{page, page + pageBytes, -1};
  const auto visit = [](dl_phdr_info* file, size_t, void* data) -> int {
    Search& search = *static_cast<Search*>(data);
    for (const auto* part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum; part++) {
      const uintptr_t start = file->dlpi_addr + part->p_vaddr, end = start + part->p_memsz;
      if (start >= search.end || end <= search.start) continue;
      if (part->p_type == PT_GNU_RELRO && end >= search.end) return search.protection = PROT_READ;
      if (part->p_type != PT_LOAD) continue;
      search.protection = PROT_READ | (part->p_flags & PF_W ? PROT_WRITE : 0) | (part->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return search.protection != -1;
  };
  dl_iterate_phdr(visit, &search);
  return search.protection;
}

void replaceMethod(void** slot, void* method) {
  const auto pageBytes = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  const uintptr_t page = reinterpret_cast<uintptr_t>(slot) / pageBytes * pageBytes;
  const int protection = protectionOf(page, pageBytes);
  if (protection == -1 || mprotect(reinterpret_cast<void*>(page), pageBytes, protection | PROT_WRITE) != 0) return;
  __atomic_store_n(slot, method, __ATOMIC_RELEASE);
  mprotect(reinterpret_cast<void*>(page), pageBytes, protection);
}

}  // namespace

void listenForAskedBytes() {
  if (!kKnowsCallingConvention || !isPyTorchLoaded()) return;
  void* const library = dlopen(kLibrary, RTLD_LAZY | RTLD_NOLOAD);
  // If the program is linked to PyTorch, the variable in use may be the program's own copy (a copy relocation).
  void* variable = dlsym(RTLD_DEFAULT, kAllocator);
  if (!variable && library) variable = dlsym(library, kAllocator);
  dlerror();
  void* const object = variable ? __atomic_load_n(static_cast<void**>(variable), __ATOMIC_ACQUIRE) : nullptr;
  if (!object) return;
  void** const methods = *static_cast<void***>(object);
  if (!isCachingAllocator(methods) || allocator.exchange(object)) return;
  realAllocate = reinterpret_cast<Method>(methods[kAllocateSlot]);
  replaceMethod(methods + kAllocateSlot, reinterpret_cast<void*>(allocate));
}

uint64_t takeAskedBytes(uint64_t blockBytes) {
  // PyTorch may have been loaded after CUDA was started.
  static std::atomic<bool> hasSeenBlock{false};
  if (!allocator && !hasSeenBlock.exchange(true)) listenForAskedBytes();
  const uint64_t asked = std::exchange(askedBytes, 0);
  return asked > 0 && asked <= blockBytes ? asked : blockBytes;
}

bool isPyTorchLoaded() {
  static std::atomic<bool> isLoaded{false};
  // The loader counts the files that it has ever loaded, so the list is searched only when it has grown.
  static std::atomic<uint64_t> loadsSearched{0};
  if (isLoaded) return true;
  uint64_t loads = 0;
  const auto visit = [](dl_phdr_info* file, size_t, void* data) -> int {
    *static_cast<uint64_t*>(data) = file->dlpi_adds;
    if (file->dlpi_adds == loadsSearched) return true;
    const char* const slash = strrchr(file->dlpi_name, '/');
    if (strcmp(slash ? slash + 1 : file->dlpi_name, kLibrary) == 0) isLoaded = true;
    return isLoaded;
  };
  dl_iterate_phdr(visit, &loads);
  loadsSearched = loads;
  return isLoaded;
}

}  // namespace recorder
