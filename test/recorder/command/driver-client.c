// Does what each argument names, in turn. It calls the driver with no header, and links against its stand-in.
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int cuInit(unsigned), cuDeviceGetCount(int*), cuDeviceTotalMem_v2(size_t*, int);
int cuDevicePrimaryCtxRetain(void**, int), cuCtxSetCurrent(void*);
int cuMemAlloc_v2(void**, size_t), cuMemFree_v2(void*);
int cuModuleLoadData(void**, const void*), cuModuleGetFunction(void**, void*, const char*);
int cuLaunchKernel(void*, int, int, int, int, int, int, int, void*, void**, void**);
int cuGetExportTable(const void**, const void*);

static void describe(void) {
  int devices;
  size_t bytes;
  cuDeviceGetCount(&devices);
  cuDeviceTotalMem_v2(&bytes, devices - 1);
  printf("%d of %zu\n", devices, bytes);
}

// It leaks the first buffer if the second allocation fails.
static void allocate(void) {
  void *first, *second;
  int status = cuMemAlloc_v2(&first, 4 << 20);
  if (status == 0) status = cuMemAlloc_v2(&second, 4 << 20);
  printf("status %d\n", status);
  if (status != 0) return;
  cuMemFree_v2(first);
  cuMemFree_v2(second);
}

static void launch(void) {
  void *module, *kernel;
  cuModuleLoadData(&module, ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry idle() { ret; }\n");
  cuModuleGetFunction(&kernel, module, "idle");
  printf("status %d\n", cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
}

static void freeTwice(void) {
  void* buffer;
  cuMemAlloc_v2(&buffer, 16);
  for (int turn = 0; turn < 2; turn++) cuMemFree_v2(buffer);
}

// As the static runtime does.
static void askForTable(void) {
  const void* table;
  const char id[16] = {1};
  cuGetExportTable(&table, id);
}

int main(int count, char** arguments) {
  void *context, *unused;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context)) return 9;
  for (int index = 1; index < count; index++) {
    const char* step = arguments[index];
    if (strcmp(step, "describe") == 0) describe();
    if (strcmp(step, "allocate") == 0) allocate();
    if (strcmp(step, "allocate-none") == 0) cuMemAlloc_v2(&unused, 0);
    if (strcmp(step, "launch") == 0) launch();
    if (strcmp(step, "free-twice") == 0) freeTwice();
    if (strcmp(step, "table") == 0) askForTable();
    if (strcmp(step, "fail") == 0) return 5;
  }
}
