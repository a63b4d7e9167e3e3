#include "kernels.h"

SECTION(attributes) {
  start();
  const CUmodule module = newModule();
  const CUfunction store = functionOf(module, "store"), staged = functionOf(module, "staged");
  // The count of registers is the compiler's choice.
  for (const int attribute : {0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}) {
    printf("attribute %d: %d, ", attribute, attributeOf(staged, attribute));
    SAY(cuFuncSetAttribute(store, static_cast<CUfunction_attribute>(attribute), 1));
  }
  SAY(attributeOf(functionOf(module, "bounded"), 0));
  SAY(cuFuncSetAttribute(staged, kDynamicBytes, 223 << 10));
  SAY(cuFuncSetAttribute(staged, kDynamicBytes, (223 << 10) + 1));
  SAY(cuFuncSetAttribute(staged, kDynamicBytes, -1));
  SAY(cuFuncSetAttribute(staged, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 101));
  SAY(cuFuncSetCacheConfig(store, CU_FUNC_CACHE_PREFER_L1));
  SAY(cuFuncSetCacheConfig(store, static_cast<CUfunc_cache>(4)));
  const char* name = "";
  CUmodule owner;
  size_t offset = 0, bytes = 0;
  SAY(cuFuncGetName(&name, store));
  puts(name);
  SAY(cuFuncGetModule(&owner, store));
  SAY(owner == module);
  for (size_t index = 0; index < 4; index++) {
    SAY(cuFuncGetParamInfo(store, index, &offset, &bytes));
    printf("%zu bytes at %zu\n", bytes, offset);
  }
  SAY(cuFuncGetParamInfo(store, 0, &offset, nullptr));

  const CUkernel kernel = kernelOf(newLibrary(), "store");
  CUfunction function;
  int value = 0;
  SAY(cuKernelGetAttribute(&value, kDynamicBytes, kernel, 0));
  SAY(value);
  SAY(cuKernelGetAttribute(&value, kDynamicBytes, kernel, 99));
  SAY(cuKernelSetAttribute(kDynamicBytes, 60000, kernel, 0));
  MUST(cuKernelGetFunction(&function, kernel));
  SAY(attributeOf(function, kDynamicBytes));
  SAY(cuFuncSetAttribute(function, kDynamicBytes, 70000));
  SAY(cuKernelSetAttribute(kDynamicBytes, 80000, kernel, 0));
  SAY(attributeOf(function, kDynamicBytes));
  SAY(cuKernelGetName(&name, kernel));
  SAY(cuKernelGetParamInfo(kernel, 2, &offset, &bytes));
  SAY(offset);
}
