// Each kernel follows an `expect` line with the uses that must be found, in the notation of test/recorder/ptx/uses.js.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <mma.h>

#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cuda/atomic>

#define KERNEL extern "C" __global__ void
#define TID (blockIdx.x * blockDim.x + threadIdx.x)
namespace cg = cooperative_groups;

struct View {
  const float* in;
  int n;
  float* out;
  __device__ const float& source(int i) const { return in[i]; }
  __device__ float& target(int i) { return out[i]; }
};
struct Pair {
  const float* in;
  float* out;
};
struct Pairs {
  Pair items[3];
};
struct Lists {
  float* out[2];
  const float* in[2];
};
struct Large {
  const float* in;
  int numbers[100];
  float* out;
};
struct __attribute__((packed)) Packed {
  int n;
  const float* in;
  float* out;
};
struct Node {
  Node* next;
  int value;
};

__device__ int counter;
__device__ float* targets[4];
__constant__ float weights[4] = {1, 2, 3, 4};
__managed__ int result;

__device__ __noinline__ void assign(float* to, const float* from) { *to = *from; }
__device__ __noinline__ const float* advance(const float* p, int by) { return p + by; }
__device__ __noinline__ Pair skip(Pair pair, int by) { return {pair.in + by, pair.out + by}; }
__device__ __noinline__ void useLarge(Large large, int i) { large.out[i] = large.in[large.numbers[i]]; }
__device__ __noinline__ int sum(const int* p, int n) { return n < 2 ? *p : sum(p, n / 2) * sum(p + n / 2, n / 2) + 1; }

// expect 0:r 8:w
KERNEL strided(const float* __restrict__ in, float* out, int n, int stride) {
  for (int i = TID; i < n; i += stride) out[i] = in[i];
}
// expect 0:r 16:w
KERNEL methods(View view) { view.target(TID) = view.source(TID); }
// expect 0:r 16:w
KERNEL gridConstant(const __grid_constant__ View view) { assign(view.out + TID, &view.source(TID)); }
// expect 0:w 8:r 16:r
KERNEL scatter(float* out, const int64_t* index, const float* in) { out[index[TID]] = in[TID]; }
// expect 0:w 8:r
KERNEL scatterBytes(char* out, const size_t* index) { out[index[TID]] = 1; }
// expect 0:r 16:w
KERNEL range(const char* begin, const char* end, char* out) { out[end - begin - TID] = begin[TID]; }
// expect 8:w
KERNEL rebase(float* p, float* q) { (p + (q - p))[TID] = 1; }
// expect 0:r 8:r 24:w
KERNEL choose(const float* a, const float* b, int which, float* out) { out[TID] = (which ? a : b)[TID]; }
// expect 0:w
KERNEL aligned(char* p) { reinterpret_cast<int*>((uintptr_t(p) + 15) & ~uintptr_t(15))[TID] = 1; }
// expect 0:rW 8:rR
KERNEL tables(float** out, const float* const* in) { out[blockIdx.x][TID] = in[blockIdx.x][TID]; }
// expect 0:rR 8:w
KERNEL list(const Node* node, int* out) {
  for (; node; node = node->next) *out = node->value;
}
// expect 0:r 8:w 16:r 24:w 32:r 40:w
KERNEL pairs(Pairs all) { all.items[blockIdx.x].out[TID] = all.items[blockIdx.x].in[TID]; }
// expect 0:w 8:w 16:r? 24:r?
KERNEL lists(Lists all) { all.out[blockIdx.x][TID] = all.in[blockIdx.y][TID]; }
// expect 0:r 408:w
KERNEL large(Large all) { useLarge(all, TID); }
// expect 4:r 12:w
KERNEL packed(Packed all) { all.out[TID] = all.in[TID]; }
// expect 0:r 8:w 16:r 24:w
KERNEL calls(Pair pair, const float* in, float* out) {
  Pair moved = skip(pair, TID);
  assign(moved.out, advance(moved.in, 1));
  assign(const_cast<float*>(advance(out, 2)), in);
}
// expect 0:r 8:w
KERNEL recursive(const int* in, int* out, int n) { *out = sum(in, n); }
// expect 0:w 8:w 16:r
KERNEL localArray(float* a, float* b, const float* in) {
  float* both[2] = {a, b};
  both[blockIdx.x][TID] = in[TID];
}
// expect 0:r 8:w
KERNEL throughShared(const float* in, float* out) {
  __shared__ Pair pair;
  if (threadIdx.x == 0) pair = {in, out};
  __syncthreads();
  pair.out[TID] = pair.in[TID];
}
// expect 0:w
KERNEL shuffled(float* out) { *reinterpret_cast<float*>(__shfl_sync(~0u, uint64_t(out + TID), 0)) = 1; }
// expect 0:r
KERNEL prints(const int* in, float* only) {
  assert(in[0] > 0);
  printf("%d %p\n", in[1], only);
  int* own = static_cast<int*>(malloc(8));
  own[TID] = 1;
  free(own);
}
// expect 0:w
KERNEL keeps(float** table, float* kept, float* compared) { table[TID] = kept == compared ? nullptr : kept; }
// expect 0:a 8:rs 16:a
KERNEL signals(int* count, volatile int* flag, unsigned long long* lock) {
  while (!*flag) atomicAdd(count, 1);
  atomicCAS(lock, 0, 1);
}
// expect counter:a result:w targets:rW weights:r
KERNEL variables() {
  targets[blockIdx.x][TID] = weights[blockIdx.x];
  result = atomicAdd(&counter, 1);
}
// expect 0:w+16*4 8:r
KERNEL shifted(float* out, const float* in, int first) { out[first + TID] = in[TID]; }
// expect 0:w 8:w 16:w 24:w
KERNEL unshifted(float* a, float* b, float* c, float* d, int n) {
  a[n - 1 - TID] = 0;
  b[blockIdx.x * n + threadIdx.x] = 0;
  c[TID] = 0;
  c[n + TID] = 0;
  for (int i = n; i > 0; i--) d[i] = 0;
}
// expect 0:r 8:w
KERNEL groups(const int* in, int* out) {
  __shared__ int tile[128];
  cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, tile, in, sizeof tile);
  cg::wait(block);
  out[TID] = cg::reduce(cg::tiled_partition<32>(block), tile[threadIdx.x], cg::plus<int>());
}
// expect 0:r 8:w
KERNEL wholeGrid(const int* in, int* out) {
  cg::this_grid().sync();
  out[TID] = in[TID];
}
// expect 0:r 8:r 16:w
KERNEL matrices(const half* a, const half* b, float* c) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> product;
  fill_fragment(product, 0);
  load_matrix_sync(left, a, 16);
  load_matrix_sync(right, b, 16);
  mma_sync(product, left, right, product);
  store_matrix_sync(c, product, 16, mem_row_major);
}
// expect 0:w 8:r
KERNEL copiesBytes(void* out, const void* in, size_t bytes) { memcpy(out, in, bytes); }
// expect 0:rs 8:a
KERNEL libraryAtomics(int* flag, float* total) {
  if (cuda::atomic_ref<int>(*flag).load(cuda::memory_order_acquire)) cuda::atomic_ref<float>(*total).fetch_add(1);
}
