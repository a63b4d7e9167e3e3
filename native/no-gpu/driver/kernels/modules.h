// A module is an image in one context. A library is an image in all of them: it gets a module in each as it is used.
#pragma once

#include "../devices/contexts.h"
#include "images.h"

namespace nogpu {

struct Module;
struct Library;

// The attributes that the program has set, by CUfunction_attribute.
using Settings = std::map<int, int>;

// Where a variable is. The id tells its allocation from a later one at the same address.
struct Placed {
  Address address = 0;
  uint64_t id = 0;
};

// A CUfunction.
struct Function {
  Handle handle;
  Module* module;
  size_t index;
  std::shared_ptr<const Kernel> kernel;
  Settings settings;
};

// A CUkernel.
struct LibraryKernel {
  Handle handle;
  Library* library;
  size_t index;
  std::map<const Device*, Settings> settings;

  const Kernel& kernel() const;
};

struct Module {
  Handle handle;
  Context* context;
  Library* library;
  std::shared_ptr<const Image> image;
  // Both are in the image's order. A function is made when it is first asked for.
  std::vector<Function*> functions;
  std::vector<Placed> variables;
};

struct Library {
  Handle handle;
  std::shared_ptr<const Image> image;
  std::vector<LibraryKernel*> kernels;
  std::map<Context*, Module*> modules;
  // The managed variables, which all its modules share. They are indexed as the image's variables, and made on first
  // use.
  std::vector<Placed> managed;
};

Module& loadModule(Context& context, std::shared_ptr<const Image> image, Library* library = nullptr);
Library& loadLibrary(std::shared_ptr<const Image> image);
void unload(Module& module);
void unload(Library& library);

Module& moduleAt(Handle handle);
Library& libraryAt(Handle handle);
Function& functionAt(Handle handle);
LibraryKernel& kernelAt(Handle handle);
// These give null for any other handle.
Function* findFunction(Handle handle);
LibraryKernel* findKernel(Handle handle);

Function& functionOf(Module& module, size_t index);
LibraryKernel& kernelOf(Library& library, size_t index);
Module& moduleIn(Context& context, Library& library);
Function& functionIn(Context& context, const LibraryKernel& kernel);
// `handle` is a CUfunction, or a CUkernel that stands for its function in this context.
Function& functionOrKernel(Context& context, Handle handle);

const Placed& managedVariable(Library& library, size_t index);

}  // namespace nogpu
