#include "kernels.h"

SECTION(contents) {
  start();
  const CUmodule module = newModule();
  CUfunction function, all[8] = {};
  unsigned count = 0;
  SAY(cuModuleGetFunction(&function, module, "missing"));
  SAY(cuModuleGetFunction(&function, module, "counter"));
  SAY(cuModuleGetFunction(&function, module, ""));
  SAY(cuModuleGetFunction(&function, module, nullptr));
  SAY(cuModuleGetFunction(nullptr, module, "empty"));
  SAY(cuModuleGetFunction(&function, nullptr, "empty"));
  SAY(functionOf(module, "empty") == functionOf(module, "empty"));
  SAY(functionOf(module, "empty") == functionOf(newModule(), "empty"));
  SAY(cuModuleGetFunctionCount(&count, module));
  SAY(count);
  SAY(cuModuleGetFunctionCount(nullptr, module));
  SAY(cuModuleEnumerateFunctions(all, 2, module));
  SAY(!!all[1] + !!all[2]);
  SAY(cuModuleEnumerateFunctions(all, 8, module));
  SAY(!!all[3] + !!all[4]);

  CUdeviceptr address;
  size_t bytes;
  for (const char* name : {"counter", "zeros", "table", "both"}) {
    unsigned type = 0, isManaged = 0;
    SAY(cuModuleGetGlobal(&address, &bytes, module, name));
    sayDeviceBytes(name, address, bytes);
    SAY(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address));
    SAY(type);
    SAY(cuPointerGetAttribute(&isManaged, CU_POINTER_ATTRIBUTE_IS_MANAGED, address));
    SAY(isManaged);
    SAY(cuMemsetD8(address, 3, bytes));
    sayDeviceBytes(name, address, bytes);
  }
  SAY(*reinterpret_cast<int*>(address));
  SAY(cuModuleGetGlobal(&address, &bytes, module, "missing"));
  SAY(cuModuleGetGlobal(&address, &bytes, module, "empty"));
  SAY(cuModuleGetGlobal(&address, &bytes, module, nullptr));
  SAY(cuModuleGetGlobal(nullptr, nullptr, module, "counter"));
  SAY(cuModuleGetGlobal(nullptr, &bytes, module, "counter"));
  SAY(cuModuleGetGlobal(&address, nullptr, newModule(), "counter"));
  sayDeviceBytes("another module's", address, 4);
  SAY(cuMemFree(address));

  MUST(cuCtxSetCurrent(nullptr));
  SAY(cuModuleGetFunction(&function, module, "store"));
  SAY(cuModuleGetGlobal(&address, &bytes, module, "counter"));
  SAY(cuModuleGetFunctionCount(&count, module));
  anotherContext();
  SAY(cuModuleGetFunction(&function, module, "store"));
  SAY(cuModuleGetGlobal(&address, &bytes, module, "counter"));
  SAY(cuModuleUnload(module));
}

SECTION(unloadingWithNoContext) {
  start();
  const CUmodule module = newModule();
  MUST(cuCtxSetCurrent(nullptr));
  SAY(cuModuleUnload(module));
}

SECTION(libraries) {
  MUST(cuInit(0));
  CUlibrary library = newLibrary(), other;
  const CUkernel kernel = kernelOf(library, "store");
  CUkernel found, all[8] = {};
  CUfunction function;
  CUmodule module;
  CUdeviceptr address, managed, second;
  size_t bytes;
  unsigned count;
  SAY(cuKernelGetFunction(&function, kernel));
  SAY(cuLibraryGetModule(&module, library));
  SAY(cuLibraryGetGlobal(&address, &bytes, library, "counter"));
  SAY(cuLibraryGetKernel(&found, library, "missing"));
  SAY(cuLibraryGetKernel(&found, library, nullptr));
  SAY(cuLibraryGetKernel(&found, nullptr, "store"));
  SAY(kernelOf(library, "store") == kernel);
  SAY(cuLibraryGetKernelCount(&count, library));
  SAY(count);
  SAY(cuLibraryEnumerateKernels(all, 8, library));
  SAY(!!all[3] + !!all[4]);
  SAY(cuKernelGetLibrary(&other, kernel));
  SAY(other == library);
  SAY(cuLibraryLoadFromFile(&other, "/no/such/file.ptx", nullptr, nullptr, 0, nullptr, nullptr, 0));
  SAY(cuLibraryLoadData(&other, nullptr, nullptr, nullptr, 0, nullptr, nullptr, 0));
  SAY(cuLibraryUnload(nullptr));

  start();
  SAY(cuLibraryGetModule(&module, library));
  SAY(cuKernelGetFunction(&function, kernel));
  SAY(function == functionOf(module, "store"));
  SAY(cuLibraryGetGlobal(&address, &bytes, library, "counter"));
  SAY(cuMemsetD8(address, 1, 4));
  SAY(cuLibraryGetGlobal(nullptr, nullptr, library, "counter"));
  SAY(cuLibraryGetGlobal(&second, &bytes, library, "missing"));
  SAY(cuLibraryGetManaged(&managed, &bytes, library, "counter"));
  SAY(cuLibraryGetManaged(&managed, &bytes, library, "missing"));
  SAY(cuLibraryGetManaged(&managed, &bytes, library, "both"));
  SAY(*reinterpret_cast<int*>(managed));
  SAY(cuLibraryGetGlobal(&second, &bytes, library, "both"));
  SAY(second == managed);
  SAY(cuModuleUnload(module));

  const CUcontext context = anotherContext();
  SAY(cuLibraryGetGlobal(&second, &bytes, library, "counter"));
  SAY(second == address);
  sayDeviceBytes("in another context", second, 4);
  SAY(cuLibraryGetManaged(&second, &bytes, library, "both"));
  SAY(second == managed);
  SAY(cuCtxDestroy(context));
  SAY(*reinterpret_cast<int*>(managed));
  SAY(cuLibraryUnload(library));
}

SECTION(linking) {
  CUlinkState state;
  MUST(cuInit(0));
  SAY(cuLinkCreate(0, nullptr, nullptr, &state));
  start();
  char caller[] =
      ".version 8.0\n.target sm_90\n.address_size 64\n.extern .func helper();\n"
      ".visible .entry caller() { call.uni helper, (); ret; }\n";
  char callee[] = ".version 8.0\n.target sm_90\n.address_size 64\n.visible .func helper() { ret; }\n";
  void* image;
  size_t bytes;
  CUmodule module;
  CUfunction function;
  SAY(cuLinkCreate(0, nullptr, nullptr, nullptr));
  SAY(cuLinkCreate(0, nullptr, nullptr, &state));
  SAY(cuLinkAddData(state, CU_JIT_INPUT_PTX, caller, sizeof caller, "caller", 0, nullptr, nullptr));
  SAY(cuLinkAddData(state, CU_JIT_INPUT_PTX, callee, sizeof callee, nullptr, 0, nullptr, nullptr));
  SAY(cuLinkComplete(state, &image, &bytes));
  SAY(cuModuleLoadData(&module, image));
  SAY(cuLinkDestroy(state));
  SAY(cuModuleGetFunction(&function, module, "caller"));
  MUST(cuLinkCreate(0, nullptr, nullptr, &state));
  SAY(cuLinkAddData(state, CU_JIT_INPUT_PTX, nullptr, 8, nullptr, 0, nullptr, nullptr));
  SAY(cuLinkAddData(state, CU_JIT_INPUT_PTX, callee, 0, nullptr, 0, nullptr, nullptr));
  SAY(cuLinkAddFile(state, CU_JIT_INPUT_PTX, "/no/such/file.ptx", 0, nullptr, nullptr));
  SAY(cuLinkDestroy(nullptr));
}
