// Uploads two batches through one pinned buffer. It needs a C compiler, and nothing of CUDA's:
//
//   cc -g upload.c -o upload -ldl
//   memtwin check --no-gpu -- ./upload          a race
//   memtwin check --no-gpu -- ./upload fixed    no findings
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 2, BATCH_BYTES = 4096 };

static void *driver;

// Calls the driver's function of this name, which has these parameters, and stops if it fails.
#define CUDA(name, parameters, ...) require(#name, ((int(*) parameters)dlsym(driver, #name))(__VA_ARGS__))

static void require(const char *name, int status) {
  if (status == 0) return;
  fprintf(stderr, "%s failed with %d\n", name, status);
  exit(1);
}

int main(int argc, char **argv) {
  const int is_fixed = argc > 1 && strcmp(argv[1], "fixed") == 0;
  if (!(driver = dlopen("libcuda.so.1", RTLD_NOW))) return fprintf(stderr, "%s\n", dlerror()), 1;

  void *context, *stream;
  char *staging, *device, result[BATCHES * BATCH_BYTES];
  CUDA(cuInit, (unsigned), 0);
  CUDA(cuDevicePrimaryCtxRetain, (void **, int), &context, 0);
  CUDA(cuCtxSetCurrent, (void *), context);
  CUDA(cuStreamCreate, (void **, unsigned), &stream, 0);
  CUDA(cuMemAllocHost_v2, (char **, size_t), &staging, BATCH_BYTES);
  CUDA(cuMemAlloc_v2, (char **, size_t), &device, sizeof result);

  for (int batch = 0; batch < BATCHES; batch++) {
    // The last batch's upload may still be reading the buffer. The fix is to wait for it.
    if (is_fixed) CUDA(cuStreamSynchronize, (void *), stream);
    memset(staging, 'a' + batch, BATCH_BYTES);
    char *place = device + batch * BATCH_BYTES;
    CUDA(cuMemcpyHtoDAsync_v2, (char *, char *, size_t, void *), place, staging, BATCH_BYTES, stream);
  }

  CUDA(cuStreamSynchronize, (void *), stream);
  CUDA(cuMemcpyDtoH_v2, (char *, char *, size_t), result, device, sizeof result);
  printf("The batches hold %c and %c.\n", result[0], result[BATCH_BYTES]);
  CUDA(cuMemFree_v2, (char *), device);
  CUDA(cuMemFreeHost, (char *), staging);
}
