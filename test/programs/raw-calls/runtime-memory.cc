// The runtime's allocations, copies and fills.
#include "runtime.h"

static void sayPointer(const char* what, const void* address) {
  cudaPointerAttributes found{};
  const int status = cudaPointerGetAttributes(&found, address);
  const auto relation = [&](const void* other) { return !other ? "null" : other == address ? "same" : "other"; };
  printf("%s -> %d, type %d, device %d, %s on the device, %s on the host\n", what, status, found.type, found.device,
         relation(found.devicePointer), relation(found.hostPointer));
}

// Says also whether the call left its answer alone, cleared it, or gave an address.
#define SAY_ALLOCATION(...) \
  memory = &memory, SAY(__VA_ARGS__), puts(memory == &memory ? "  untouched" : memory ? "  set" : "  null")

SECTION(allocations) {
  constexpr size_t kTooMuch = size_t{1} << 46;
  void* memory;
  size_t pitch = 1, available, total;
  cudaPitchedPtr pitched;
  SAY_ALLOCATION(cudaMalloc(&memory, 0));
  SAY_ALLOCATION(cudaMalloc(&memory, kTooMuch));
  SAY_ALLOCATION(cudaMalloc(&memory, 100));
  SAY(cudaFreeHost(memory));
  SAY(cudaFree(static_cast<char*>(memory) + 1));
  SAY(cudaFree(memory));
  SAY(cudaFree(memory));
  SAY_ALLOCATION(cudaMallocHost(&memory, 0));
  SAY_ALLOCATION(cudaHostAlloc(&memory, 100, 0x80));
  SAY_ALLOCATION(cudaHostAlloc(&memory, 100, cudaHostAllocMapped));
  SAY(cudaFree(memory));
  SAY(cudaFreeHost(memory));
  SAY(cudaFreeHost(nullptr));
  SAY(cudaMallocHost(nullptr, 1));
  SAY_ALLOCATION(cudaMallocManaged(&memory, 0));
  SAY_ALLOCATION(cudaMallocManaged(&memory, 100, 0));
  SAY_ALLOCATION(cudaMallocManaged(&memory, 100));
  SAY(cudaFree(memory));
  SAY_ALLOCATION(cudaMallocPitch(&memory, &pitch, 0, 5));
  SAY(pitch);
  SAY_ALLOCATION(cudaMallocPitch(&memory, &pitch, 513, 5));
  SAY(pitch);
  SAY_ALLOCATION(cudaMallocPitch(&memory, nullptr, 513, 5));
  SAY(cudaMalloc3D(&pitched, {100, 3, 2}));
  SAY(pitched.pitch + 1000 * pitched.xsize + 1000000 * pitched.ysize);
  SAY(cudaMalloc3D(&pitched, {100, 3, 0}));
  SAY(pitched.ptr != nullptr);
  SAY(cudaMemGetInfo(&available, &total));
  SAY_ALLOCATION(cudaMallocAsync(&memory, 0, nullptr));
  SAY_ALLOCATION(cudaMallocAsync(&memory, 100, nullptr));
  SAY(cudaFreeAsync(memory, nullptr));
  SAY(cudaFreeAsync(nullptr, nullptr));
  SAY(cudaMallocAsync(nullptr, 100, nullptr));
}

SECTION(pointers) {
  char *pinned, *managed, *mapped, *registered = onHost(8192);
  unsigned flags;
  MUST(cudaMallocHost(&pinned, 64));
  MUST(cudaMallocManaged(&managed, 64));
  sayPointer("device", onDevice(64) + 3);
  sayPointer("pinned", pinned + 3);
  sayPointer("managed", managed + 3);
  sayPointer("pageable", registered);
  sayPointer("null", nullptr);
  SAY(cudaPointerGetAttributes(nullptr, pinned));
  SAY(cudaHostGetDevicePointer(&mapped, pinned, 0));
  SAY(mapped == pinned);
  SAY(cudaHostGetDevicePointer(&mapped, registered, 0));
  SAY(cudaHostGetFlags(&flags, pinned));
  SAY(flags);
  SAY(cudaHostGetFlags(&flags, registered));
  SAY(cudaHostRegister(registered, 0, 0));
  SAY(cudaHostRegister(registered, 8192, 0));
  SAY(cudaHostRegister(registered, 8192, 0));
  SAY(cudaHostUnregister(registered));
  SAY(cudaHostUnregister(registered));
  SAY(cudaHostUnregister(nullptr));
}

SECTION(pools) {
  cudaMemPool_t pool, usual;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  uint64_t value = 1 << 30;
  void* memory;
  SAY(cudaDeviceGetDefaultMemPool(&usual, kAbsentDevice));
  SAY(cudaDeviceGetDefaultMemPool(&usual, 0));
  SAY(cudaMemPoolCreate(&pool, &properties));
  SAY(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &value));
  SAY(cudaDeviceSetMemPool(0, pool));
  SAY(cudaDeviceGetMemPool(&usual, 0));
  SAY(usual == pool);
  SAY(cudaMallocFromPoolAsync(&memory, 4096, pool, nullptr));
  SAY(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &value));
  SAY(value);
  SAY(cudaFree(memory));
  SAY(cudaMemPoolTrimTo(pool, 0));
  SAY(cudaMemPoolDestroy(pool));
}

SECTION(advice) {
#if CUDART_VERSION < 13000
  const int place = 0;
  const auto prefetch = [&](void* memory) { return cudaMemPrefetchAsync(memory, 4096, place, nullptr); };
#else
  const cudaMemLocation place{cudaMemLocationTypeDevice, 0};
  const auto prefetch = [&](void* memory) { return cudaMemPrefetchAsync(memory, 4096, place, 0, nullptr); };
#endif
  char* managed;
  int value;
  MUST(cudaMallocManaged(&managed, 4096));
  SAY(cudaMemAdvise(managed, 4096, cudaMemAdviseSetReadMostly, place));
  SAY(cudaMemAdvise(onDevice(4096), 4096, cudaMemAdviseSetReadMostly, place));
  SAY(cudaMemRangeGetAttribute(&value, sizeof value, cudaMemRangeAttributeReadMostly, managed, 4096));
  SAY(value);
  SAY(prefetch(managed));
  SAY(prefetch(onDevice(4096)));
  SAY(cudaStreamAttachMemAsync(runtimeStream(), managed));
}

SECTION(copies) {
  char *one = onDevice(100, 1), *other = onDevice(100, 2), *host = onHost(200, 3), *back = onHost(200, 4);
  const auto stream = runtimeStream();
  SAY(cudaMemcpy(one, host, 10, kUp));
  SAY(cudaMemcpy(other + 1, one, 20, kAcross));
  SAY(cudaMemcpy(back, other, 30, kDown));
  SAY(cudaMemcpy(back + 30, host, 5, kOnHost));
  SAY(cudaMemcpy(back + 40, one, 5, kInferred));
  SAY(cudaMemcpyPeer(one + 50, 0, other, 0, 5));
  MUST(cudaDeviceSynchronize());
  SAY(cudaMemcpyAsync(one + 60, host, 10, kUp, stream));
  SAY(cudaMemcpyAsync(other + 60, one + 55, 20, kAcross, stream));
  SAY(cudaMemcpyPeerAsync(other + 90, 0, one, 0, 5, stream));
  SAY(cudaMemcpyAsync(back + 100, other, 100, kDown, stream));
  SAY(cudaMemcpyAsync(back + 50, host, 5, kOnHost, stream));
  SAY(cudaMemcpyAsync(back + 60, one, 5, kInferred, stream));
  SAY(cudaStreamSynchronize(stream));
  sayBytes("back", back, 200);
  SAY(cudaMemcpy(one, host, 101, kUp));
  SAY(cudaMemcpy(nullptr, nullptr, 0, kUp));
  SAY(cudaMemcpy(nullptr, host, 1, kUp));
  SAY(cudaMemcpy(nullptr, host, 1, kOnHost));
  SAY(cudaMemcpy(one, host, 1, kNoDirection));
  SAY(cudaMemcpy(one, host, 0, kNoDirection));
  SAY(cudaMemcpyAsync(one, host, 0, kNoDirection, stream));
  SAY(cudaMemcpyAsync(one, host, 0, kUp, stream));
  SAY(cudaMemcpyPeer(one, kAbsentDevice, other, 0, 5));
  SAY(cudaMemcpyPeer(one, kAbsentDevice, other, 0, 0));
}

SECTION(wrong_directions) {
  char *one = onDevice(100, 1), *other = onDevice(100, 2), *host = onHost(100, 3), *back = onHost(100, 4);
  SAY(cudaMemcpy(one, other, 10, kUp));
  SAY(cudaMemcpy(one, other, 10, kDown));
  SAY(cudaMemcpy(back, one, 10, kUp));
  SAY(cudaMemcpy(one, host, 10, kDown));
  SAY(cudaMemcpy(one, host, 10, kAcross));
  SAY(cudaMemcpy(back, one, 10, kAcross));
  SAY(cudaMemcpy(back, host, 10, kUp));
  SAY(cudaMemcpy(back, host, 10, kInferred));
  SAY(cudaMemcpy(one, other, 10, kOnHost));
}

SECTION(rows_and_layers) {
  char *device = onDevice(4096), *host = onHost(4096, 2), *back = onHost(4096, 3);
  const auto stream = runtimeStream();
  SAY(cudaMemcpy2D(device, 64, host, 20, 10, 5, kUp));
  SAY(cudaMemcpy2D(back, 11, device, 64, 10, 5, kInferred));
  SAY(cudaMemcpy2DAsync(device + 1000, 30, device, 64, 10, 5, kAcross, stream));
  SAY(cudaStreamSynchronize(stream));
  SAY(cudaMemcpy2D(device, 8, host, 20, 10, 5, kUp));
  SAY(cudaMemcpy2D(device, 64, host, 8, 10, 5, kUp));
  SAY(cudaMemcpy2D(device, 8, host, 8, 10, 1, kUp));
  SAY(cudaMemcpy2D(device, 0, host, 0, 10, 1, kUp));
  SAY(cudaMemcpy2D(device, 8, host, 8, 10, 0, kUp));
  SAY(cudaMemcpy2D(device, 64, host, 20, 10, 65, kUp));
  SAY(cudaMemcpy2D(device, 64, host, 20, 10, 5, kNoDirection));
  SAY(cudaMemcpy2D(nullptr, 64, host, 20, 10, 5, kUp));
  const cudaMemcpy3DParms plain{nullptr,   {1, 1, 1},           {host, 32, 32, 8}, nullptr,
                                {2, 0, 1}, {device, 64, 64, 6}, {9, 4, 3},         kUp};
  cudaMemcpy3DParms copy;
  SAY(cudaMemcpy3D(&plain));
  SAY(cudaMemcpy3DAsync(&plain, stream));
  SAY(cudaMemcpy3D(nullptr));
  SAY(copy = plain, copy.extent.depth = 0, cudaMemcpy3D(&copy));
  SAY(copy = {}, cudaMemcpy3D(&copy));
  SAY(copy = plain, copy.kind = kNoDirection, cudaMemcpy3D(&copy));
  SAY(copy = plain, copy.srcPtr.ptr = nullptr, cudaMemcpy3D(&copy));
  SAY(copy = plain, copy.srcPtr.pitch = 8, cudaMemcpy3D(&copy));
  SAY(copy = plain, copy.dstPtr.ysize = 3, cudaMemcpy3D(&copy));
  SAY(copy = plain, copy.dstPtr.ysize = 0, copy.dstPos.z = 0, copy.extent.depth = 1, cudaMemcpy3D(&copy));
  SAY(copy = plain, copy.dstPos.x = 60, cudaMemcpy3D(&copy));
  SAY(copy = plain, copy.dstPos.z = 10, cudaMemcpy3D(&copy));
  cudaMemcpy3DPeerParms peer{nullptr, {},       {device, 64, 64, 6}, 0, nullptr, {}, {device + 3000, 16, 16, 4},
                             0,       {9, 4, 3}};
  MUST(cudaDeviceSynchronize());
  SAY(cudaMemcpy3DPeer(&peer));
  SAY(cudaMemcpy3DPeerAsync(&peer, stream));
  SAY(peer.dstDevice = kAbsentDevice, cudaMemcpy3DPeer(&peer));
  sayOnDevice("device", device, 4096);
  sayBytes("back", back, 4096);
}

SECTION(fills) {
  char* device = onDevice(4096);
  const auto stream = runtimeStream();
  SAY(cudaMemset(device + 1, 0x1234, 7));
  SAY(cudaMemsetAsync(device + 9, -1, 2, stream));
  SAY(cudaMemset2D(device + 100, 16, 5, 3, 4));
  SAY(cudaMemset2DAsync(device + 200, 16, 6, 3, 4, stream));
  SAY(cudaMemset3D({device + 300, 16, 16, 4}, 7, {5, 4, 3}));
  SAY(cudaMemset3D({device + 600, 16, 16, 4}, 8, {16, 4, 3}));
  SAY(cudaMemset3DAsync({device + 1000, 16, 16, 4}, 9, {5, 2, 3}, stream));
  SAY(cudaMemset(nullptr, 0, 0));
  SAY(cudaMemset(nullptr, 0, 1));
  SAY(cudaMemset(onHost(8), 0, 8));
  SAY(cudaMemset(device, 0, 4097));
  SAY(cudaMemset2D(device + 2000, 2, 5, 3, 4));
  SAY(cudaMemset2D(device + 2100, 2, 5, 3, 1));
  SAY(cudaMemset3D({device + 2200, 16, 16, 4}, 7, {17, 4, 3}));
  SAY(cudaMemset3D({device + 2500, 16, 16, 4}, 7, {5, 5, 3}));
  SAY(cudaMemset3D({device + 3000, 16, 16, 4}, 7, {5, 5, 1}));
  SAY(cudaMemset3D({device + 3200, 16, 0, 0}, 7, {5, 1, 1}));
  SAY(cudaMemset3D({device + 3300, 4, 4, 1}, 7, {5, 1, 1}));
  SAY(cudaMemset3D({nullptr, 16, 16, 4}, 7, {5, 0, 3}));
  sayOnDevice("device", device, 4096);
}

SECTION(batches) {
  char *one = onDevice(64, 1), *other = onDevice(64, 2);
  void *targets[] = {one, one + 32}, *sources[] = {other + 8, other};
  size_t sizes[] = {4, 6}, first = 0;
  cudaMemcpyAttributes attributes{};
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  const auto copyAll = [&](cudaStream_t stream) {
#if CUDART_VERSION < 13000
    size_t failed;
    return cudaMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, &failed, stream);
#else
    return cudaMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, stream);
#endif
  };
  SAY(copyAll(runtimeStream()));
  sayOnDevice("one", one, 64);
}
