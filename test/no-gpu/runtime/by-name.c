// `PROGRAM SONAME` finds the runtime as a binding does, and is not linked to the driver.
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char** words) {
  void *runtime = dlopen(words[count - 1], RTLD_NOW), *memory;
  int (*getVersion)(int*) = dlsym(runtime, "cudaRuntimeGetVersion");
  int (*allocate)(void**, size_t) = dlsym(runtime, "cudaMalloc");
  int version;
  getVersion(&version);
  printf("%d %d\n", version / 1000, allocate(&memory, 4));
}
