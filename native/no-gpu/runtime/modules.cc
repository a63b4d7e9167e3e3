#include "modules.h"

#include <search.h>
#include <stdlib.h>

#include "entry.h"
#include "lock.h"

namespace cudart {
namespace {

enum class Sort { kKernel, kVariable, kManaged };

struct Entry {
  // The host address by which the program refers to it. For a managed variable, its real address once it is loaded.
  const void* key;
  Sort sort;
  const char* name;
  struct Module* module;
  Entry *nextInModule, *nextUsedKernel;
  Handle kernel;
  // The pointer through which the host's code reaches a managed variable.
  void** managedPointer;
};

struct Module {
  const void* image;
  Handle library;
  Entry* entries;
};

pthread_mutex_t modulesLock = PTHREAD_MUTEX_INITIALIZER;
void* entriesByKey;
Entry* usedKernels;

int compareKeys(const void* one, const void* other) {
  const auto keyOf = [](const void* entry) {
    return reinterpret_cast<uintptr_t>(static_cast<const Entry*>(entry)->key);
  };
  return (keyOf(one) > keyOf(other)) - (keyOf(one) < keyOf(other));
}

Entry* findEntry(const void* key) {
  Entry wanted{};
  wanted.key = key;
  void* found = tfind(&wanted, &entriesByKey, compareKeys);
  return found ? *static_cast<Entry**>(found) : nullptr;
}

// Several modules may register the same stub, as for a template. The first one wins.
void addEntry(Module* module, Sort sort, const void* key, const char* name, void** managedPointer = nullptr) {
  auto* entry = module ? static_cast<Entry*>(malloc(sizeof(Entry))) : nullptr;
  if (!entry) return;
  const Held held(modulesLock);
  *entry = {key, sort, name, module, module->entries, nullptr, nullptr, managedPointer};
  module->entries = entry;
  if (key) tsearch(entry, &entriesByKey, compareKeys);
}

Status load(Module& module) {
  if (module.library) return kSuccess;
  Handle library;
  TRY(DRIVER(cuLibraryLoadData, &library, module.image, nullptr, nullptr, 0, nullptr, nullptr, 0));
  module.library = library;
  for (Entry* entry = module.entries; entry; entry = entry->nextInModule) {
    if (entry->sort != Sort::kManaged) continue;
    size_t bytes;
    TRY(DRIVER(cuLibraryGetManaged, entry->managedPointer, &bytes, library, entry->name));
    entry->key = *entry->managedPointer;
    tsearch(entry, &entriesByKey, compareKeys);
  }
  return kSuccess;
}

}  // namespace

Status kernelOf(const void* given, Handle& kernel) {
  if (!given) return kInvalidDeviceFunction;
  const Held held(modulesLock);
  Entry* entry = findEntry(given);
  if (entry && entry->sort != Sort::kKernel) return kInvalidDeviceFunction;
  if (entry && !entry->kernel) {
    TRY(load(*entry->module));
    TRY(DRIVER(cuLibraryGetKernel, &kernel, entry->module->library, entry->name));
    entry->kernel = kernel;
    entry->nextUsedKernel = usedKernels;
    usedKernels = entry;
  }
  kernel = entry ? entry->kernel : const_cast<void*>(given);
  return kSuccess;
}

Status functionOf(const void* given, Handle& function) {
  Handle kernel;
  TRY(kernelOf(given, kernel));
  return DRIVER(cuKernelGetFunction, &function, kernel);
}

const void* stubOf(Handle kernel, Handle function) {
  const Held held(modulesLock);
  for (const Entry* entry = usedKernels; entry; entry = entry->nextUsedKernel)
    if (entry->kernel == kernel) return entry->key;
  for (const Entry* entry = usedKernels; entry; entry = entry->nextUsedKernel) {
    Handle own;
    if (!DRIVER(cuKernelGetFunction, &own, entry->kernel) && own == function) return entry->key;
  }
  return nullptr;
}

Status variableOf(const void* symbol, Variable& variable) {
  const Held held(modulesLock);
  const Entry* entry = findEntry(symbol);
  if (!entry || entry->sort == Sort::kKernel) return kInvalidSymbol;
  TRY(load(*entry->module));
  const Handle library = entry->module->library;
  const Status status = entry->sort == Sort::kManaged
                            ? DRIVER(cuLibraryGetManaged, &variable.address, &variable.bytes, library, entry->name)
                            : DRIVER(cuLibraryGetGlobal, &variable.address, &variable.bytes, library, entry->name);
  return status == kSymbolNotFound ? kInvalidSymbol : status;
}

Status partOfVariable(const void* symbol, size_t offset, size_t bytes, char*& address) {
  Variable variable;
  TRY(variableOf(symbol, variable));
  if (offset > variable.bytes || bytes > variable.bytes - offset) return kInvalidValue;
  address = variable.address + offset;
  return kSuccess;
}

EXPORTED Module* __cudaRegisterFatBinary(const void* image) {
  auto* module = static_cast<Module*>(calloc(1, sizeof(Module)));
  if (module) module->image = image;
  return module;
}

EXPORTED void __cudaRegisterFunction(Module* module, const void* stub, char*, const char* name) {
  addEntry(module, Sort::kKernel, stub, name);
}

EXPORTED void __cudaRegisterVar(Module* module, const void* shadow, char*, const char* name) {
  addEntry(module, Sort::kVariable, shadow, name);
}

EXPORTED void __cudaRegisterManagedVar(Module* module, void** pointer, char*, const char* name) {
  addEntry(module, Sort::kManaged, nullptr, name, pointer);
}

EXPORTED void __cudaRegisterFatBinaryEnd(Module*) {}
// These two matter only to a kernel that runs.
EXPORTED void __cudaRegisterHostVar() {}
EXPORTED void __cudaRegisterUnifiedTable() {}

// The host's code calls it before it first uses a managed variable.
EXPORTED char __cudaInitModule(Module* module) {
  return run(Needs::kContext, false, [&] {
           const Held held(modulesLock);
           return module ? load(*module) : kMemoryAllocation;
         }) == kSuccess;
}

// The module stays loaded in the driver: this is mostly called at exit, when its work may still be queued.
EXPORTED void __cudaUnregisterFatBinary(Module* module) {
  if (!module) return;
  const Held held(modulesLock);
  for (Entry** link = &usedKernels; *link;) {
    if ((*link)->module == module)
      *link = (*link)->nextUsedKernel;
    else
      link = &(*link)->nextUsedKernel;
  }
  while (Entry* entry = module->entries) {
    module->entries = entry->nextInModule;
    if (findEntry(entry->key) == entry) tdelete(entry, &entriesByKey, compareKeys);
    free(entry);
  }
  free(module);
}

}  // namespace cudart
