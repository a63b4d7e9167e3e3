// Why a program cannot run on the stand-ins, told from the files that asked the driver for its undocumented tables.
import { basename } from "node:path";

const PYTORCH = /^lib(torch|c10_cuda)/;
/** These libraries ask for an export table if a driver is there, but work without it. */
const COMPILERS = /^lib(nvrtc|nvJitLink|nvvm|nvfatbin)\b/;
const REAL_RUNTIME = /^libcudart\b/;
const PYTHON_BINDINGS = /\/cuda\/bindings\//;
const NVIDIA_LIBRARIES = Object.entries({
  cuBLAS: /^lib(cublas|nvblas)/,
  cuDNN: /^libcudnn/,
  cuFFT: /^libcufft/,
  cuFile: /^libcufile/,
  CUPTI: /^libcupti/,
  cuRAND: /^libcurand/,
  cuSOLVER: /^libcusolver/,
  cuSPARSE: /^libcusparse/,
  cuTENSOR: /^libcutensor/,
  NCCL: /^libnccl/,
  NPP: /^libnpp/,
  nvCOMP: /^libnvcomp/,
  nvJPEG: /^libnvjpeg/,
  NVSHMEM: /^libnvshmem/,
  TensorRT: /^libnvinfer/,
});

const needsGpu = (name: string): string =>
  `The program uses ${name}, which needs a GPU. Check it on one, without --no-gpu, or leave out the tests that use it.`;

function reasonOf(path: string): string {
  const file = basename(path);
  const [library] = NVIDIA_LIBRARIES.find(([, pattern]) => pattern.test(file)) ?? [];
  if (library) return needsGpu(library);
  if (PYTHON_BINDINGS.test(path)) {
    return "cuda.bindings.runtime needs a GPU. With --no-gpu, only the driver API works: cuda.bindings.driver.";
  }
  if (REAL_RUNTIME.test(file)) {
    return (
      `The program loaded NVIDIA's own runtime, ${path}, which needs a GPU. ` +
      "Load libcudart.so.12 or libcudart.so.13 by that name, with no folder, and it gets the stand-in."
    );
  }
  return (
    `${path} has CUDA's static runtime, which needs a GPU. ` +
    "Link it with `-cudart shared` (in CMake, set CUDA_RUNTIME_LIBRARY to Shared)."
  );
}

/** `paths` are one process's. With PyTorch, no change to the libraries that it loads would help. */
export function reasonsToNeedGpu(paths: readonly string[]): string[] {
  if (paths.some((path) => PYTORCH.test(basename(path)))) return [needsGpu("PyTorch")];
  return paths.filter((path) => !COMPILERS.test(basename(path))).map(reasonOf);
}
