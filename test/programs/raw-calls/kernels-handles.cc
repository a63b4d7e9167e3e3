// A CUkernel where a call takes a CUfunction.
#include "kernels.h"

SECTION(kernelAsFunction) {
  start();
  const CUkernel kernel = kernelOf(newLibrary(), "store");
  const char* name;
  size_t offset, bytes;
  SAY(attributeOf(asFunction(kernel), kDynamicBytes));
  SAY(cuFuncSetAttribute(asFunction(kernel), kDynamicBytes, 90000));
  SAY(cuFuncSetCacheConfig(asFunction(kernel), CU_FUNC_CACHE_PREFER_L1));
  SAY(cuFuncGetName(&name, asFunction(kernel)));
  SAY(cuFuncGetParamInfo(asFunction(kernel), 0, &offset, &bytes));
}
