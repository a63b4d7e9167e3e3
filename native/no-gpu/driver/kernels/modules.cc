#include "modules.h"

#include <algorithm>

#include "../entry/recording.h"
#include "../memory/allocations.h"
#include "../memory/bytes.h"

namespace nogpu {
namespace {

auto& modules = lasting<Handles<Module>>();
auto& libraries = lasting<Handles<Library>>();
auto& functions = lasting<Handles<Function>>();
auto& kernels = lasting<Handles<LibraryKernel>>();

// `context` is null for a library's managed variable, which all contexts share.
Placed place(const Variable& variable, Context* context) {
  const Allocation::Kind kind = variable.isManaged ? Allocation::kManaged : Allocation::kVariable;
  Device* device = context ? context->device : &deviceAt(0);
  const Allocation& made = allocate({kind, 0, std::max<uint64_t>(variable.bytes, 1), device, context});
  fillBytes(made.start, 0, made.bytes);
  writeBytes(made.start, variable.initial.data(), variable.initial.size());
  if (variable.isManaged) listener->onManagedVariables(context ? context->handle : 0, made.start, made.bytes, true);
  return {made.start, made.id};
}

void remove(const Variable& variable, const Placed& placed, const Context* context) {
  if (!placed.address) return;
  if (variable.isManaged)
    listener->onManagedVariables(context ? context->handle : 0, placed.address, std::max<uint64_t>(variable.bytes, 1),
                                 false);
  // The end of its context may have released it already.
  Allocation* allocation = allocationAt(placed.address);
  if (allocation && allocation->id == placed.id) release(*allocation);
}

void unloadAllOf(Context& context) {
  std::vector<Module*> ended;
  for (const auto& [handle, module] : modules.all())
    if (module->context == &context) ended.push_back(module.get());
  for (Module* module : ended) unload(*module);
}

[[maybe_unused]] const bool isHooked = whenContextEnds(unloadAllOf);

}  // namespace

const Kernel& LibraryKernel::kernel() const { return library->image->kernels[index]; }

Module& loadModule(Context& context, std::shared_ptr<const Image> image, Library* library) {
  Module& module = *modules.add();
  module.context = &context;
  module.library = library;
  module.image = image;
  module.functions.resize(image->kernels.size());
  try {
    for (const Variable& variable : image->variables) {
      const bool isShared = library && variable.isManaged;
      module.variables.push_back(isShared ? managedVariable(*library, module.variables.size())
                                          : place(variable, &context));
    }
  } catch (...) {
    unload(module);
    throw;
  }
  if (library) library->modules[&context] = &module;
  return module;
}

Library& loadLibrary(std::shared_ptr<const Image> image) {
  Library& library = *libraries.add();
  library.image = image;
  library.kernels.resize(image->kernels.size());
  library.managed.resize(image->variables.size());
  return library;
}

void unload(Module& module) {
  for (size_t index = 0; index < module.variables.size(); index++) {
    const Variable& variable = module.image->variables[index];
    if (!module.library || !variable.isManaged) remove(variable, module.variables[index], module.context);
  }
  for (const Function* function : module.functions)
    if (function) functions.remove(function->handle);
  if (module.library) module.library->modules.erase(module.context);
  modules.remove(module.handle);
}

void unload(Library& library) {
  while (!library.modules.empty()) unload(*library.modules.begin()->second);
  for (size_t index = 0; index < library.managed.size(); index++)
    remove(library.image->variables[index], library.managed[index], nullptr);
  for (const LibraryKernel* kernel : library.kernels)
    if (kernel) kernels.remove(kernel->handle);
  libraries.remove(library.handle);
}

Module& moduleAt(Handle handle) { return *modules.at(handle); }
Library& libraryAt(Handle handle) { return *libraries.at(handle); }
Function& functionAt(Handle handle) { return *functions.at(handle); }
LibraryKernel& kernelAt(Handle handle) { return *kernels.at(handle); }
Function* findFunction(Handle handle) { return functions.find(handle); }
LibraryKernel* findKernel(Handle handle) { return kernels.find(handle); }

Function& functionOf(Module& module, size_t index) {
  Function*& function = module.functions[index];
  if (function) return *function;
  function = functions.add().get();
  function->module = &module;
  function->index = index;
  function->kernel = {module.image, &module.image->kernels[index]};
  return *function;
}

LibraryKernel& kernelOf(Library& library, size_t index) {
  LibraryKernel*& kernel = library.kernels[index];
  if (kernel) return *kernel;
  kernel = kernels.add().get();
  kernel->library = &library;
  kernel->index = index;
  return *kernel;
}

Module& moduleIn(Context& context, Library& library) {
  const auto found = library.modules.find(&context);
  return found != library.modules.end() ? *found->second : loadModule(context, library.image, &library);
}

Function& functionIn(Context& context, const LibraryKernel& kernel) {
  return functionOf(moduleIn(context, *kernel.library), kernel.index);
}

Function& functionOrKernel(Context& context, Handle handle) {
  const LibraryKernel* kernel = findKernel(handle);
  return kernel ? functionIn(context, *kernel) : functionAt(handle);
}

const Placed& managedVariable(Library& library, size_t index) {
  Placed& placed = library.managed[index];
  if (!placed.address) placed = place(library.image->variables[index], nullptr);
  return placed;
}

}  // namespace nogpu
