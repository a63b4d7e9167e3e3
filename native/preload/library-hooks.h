// What the preload library tells the recorder about allocators and cuBLAS. The two are always built together.
#pragma once

#include <cstddef>
#include <cstdint>

namespace preload {

// Every argument of these functions is an integer or a pointer. Of one that is 32 bits wide, the upper half is noise.
using Word = uint64_t;

// Which arguments a matrix product has beside those of BLAS: the matrices' types, a type to compute in, or strides.
enum class Form { kPlain, kStrided, kTyped, kEx, kStridedEx, kLt };

// The values of cudaDataType that a function's name can imply.
enum DataType : int32_t { kNoType = -1, kFloat = 0, kDouble = 1, kHalf = 2, kComplexFloat = 4, kComplexDouble = 5 };

struct CublasFunction {
  const char* name;
  Form form;
  // The type of alpha and beta, and of the matrices unless the form has arguments for their types.
  DataType type;
  bool hasWideSizes;
};

// Functions of the library that is being called. Those that it lacks are null.
struct CublasQueries {
  using GetAttribute = int (*)(Word object, int attribute, void* value, size_t bytes, size_t* written);
  int (*pointerMode)(Word handle, int* mode);
  GetAttribute ofLayout, ofProduct;
};

struct LibraryHooks {
  void (*blockMade)(const void* address, size_t bytes);
  void (*blockFreed)(const void* address);
  void (*tensorMade)(const void* address, size_t bytes);
  void (*tensorFreed)(const void* address);
  void (*cublasCalled)(const CublasFunction& function, const CublasQueries& queries, const Word* arguments);
  void (*cublasReturned)();
};

// The exported function that takes the hooks, or null to drop them.
constexpr char kSetLibraryHooks[] = "memtwin_set_library_hooks";
using SetLibraryHooks = void (*)(const LibraryHooks*);

// For the preload library's own files. Null until the recorder listens.
const LibraryHooks* libraryHooks();

}  // namespace preload
