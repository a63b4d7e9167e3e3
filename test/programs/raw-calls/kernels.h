// The module that the sections on kernels load. It is PTX text, so that they need no nvcc.
#pragma once

#include <initializer_list>
#include <utility>

#include "harness.h"

inline const char kPtx[] = R"(
.version 8.0
.target sm_90
.address_size 64
.visible .global .align 4 .u32 counter = 7;
.visible .global .align 4 .b8 zeros[400];
.visible .const .align 4 .b8 table[16] = {1, 0, 0, 0, 2};
.visible .global .attribute(.managed) .align 4 .u32 both = 5;
.visible .entry empty() { ret; }
.visible .entry store(.param .u64 to, .param .u8 small, .param .u32 value) {
  .reg .b32 %r<2>;
  .reg .b64 %rd<2>;
  ld.param.u64 %rd1, [to];
  ld.param.u32 %r1, [value];
  st.global.u32 [%rd1], %r1;
  ret;
}
.visible .entry bounded() .maxntid 128, 1, 1 { ret; }
.visible .entry staged(.param .u64 to) {
  .reg .b32 %r<2>;
  .reg .b64 %rd<2>;
  .shared .align 4 .b8 stage[4096];
  ld.param.u64 %rd1, [to];
  ld.volatile.shared.u32 %r1, [stage];
  st.global.u32 [%rd1], %r1;
  ret;
}
)";

inline CUmodule newModule() {
  CUmodule module;
  MUST(cuModuleLoadData(&module, kPtx));
  return module;
}

inline CUlibrary newLibrary() {
  CUlibrary library;
  MUST(cuLibraryLoadData(&library, kPtx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  return library;
}

inline CUfunction functionOf(CUmodule module, const char* name) {
  CUfunction function;
  MUST(cuModuleGetFunction(&function, module, name));
  return function;
}

inline CUkernel kernelOf(CUlibrary library, const char* name) {
  CUkernel kernel;
  MUST(cuLibraryGetKernel(&kernel, library, name));
  return kernel;
}

inline CUfunction asFunction(CUkernel kernel) { return reinterpret_cast<CUfunction>(kernel); }

constexpr auto kDynamicBytes = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

// Or the error's code, as a negative number.
inline int attributeOf(CUfunction function, int attribute) {
  int value = -9;
  const CUresult status = cuFuncGetAttribute(&value, static_cast<CUfunction_attribute>(attribute), function);
  return status ? -status : value;
}

// It becomes the current one.
inline CUcontext anotherContext() {
  CUcontext context;
#if CUDA_VERSION >= 13000
  MUST(cuCtxCreate(&context, nullptr, 0, 0));
#else
  MUST(cuCtxCreate(&context, 0, 0));
#endif
  return context;
}
