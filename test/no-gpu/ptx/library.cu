// Makes the compiler emit kernels of Thrust and CUB.
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_scan.cuh>

struct Copy {
  const float* in;
  float* out;
  __device__ void operator()(int i) const { out[i] = in[i]; }
};

void run(const float* in, float* out, const long* counts, long* sums, int n, void* scratch, size_t bytes) {
  thrust::for_each_n(thrust::device, thrust::counting_iterator<int>(0), n, Copy{in, out});
  cub::DeviceScan::ExclusiveSum(scratch, bytes, counts, sums, n);
}
