#!/bin/bash
# build.sh TORCH CUDA_INCLUDE RELEASE OUT, as in: build.sh site-packages/torch /usr/local/cuda/include 211 builds/2.11
set -euo pipefail
torch=$1 cuda=$2 release=$3 out=$4 here=$(dirname "$0")
mkdir -p "$out"
cp "$torch"/lib/libc10*.so "$out"

compile() {
  g++ -std=c++20 -DRELEASE="$release" -DC10_CUDA_NO_CMAKE_CONFIGURE_FILE -DPYTORCH_C10_DRIVER_API_SUPPORTED \
    -I"$torch/include" -I"$cuda" "$here/$1.cc" "$out"/libc10*.so "${@:2}" \
    -Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,'$ORIGIN' -o "$out/$1"
}

if [ ! -f "$out/libc10_cuda.so" ]; then
  compile read-settings -DCPU_BUILD
  exit
fi

# Every CUDA call that the library names must exist. One that card.cc lacks stops the run.
{
  echo '#include <stdio.h>'
  echo '#include <stdlib.h>'
  grep -aoE '\b(cuda|cu|nvml)[A-Z]\w+' "$out/libc10_cuda.so" | sort -u |
    sed 's/.*/__attribute__((weak)) void &(void) { fputs("card.cc lacks &\\n", stderr); abort(); }/'
} | gcc -xc -c -fPIC -o "$out/missing.o" -
runtime=$(grep -aoE 'libcudart\.so\.[0-9.]+' "$out/libc10_cuda.so" | sed -n 1p)
g++ -std=c++20 -shared -fPIC "$here/card.cc" "$out/missing.o" -Wl,-soname,"$runtime",--default-symver -o "$out/$runtime"
for name in libcuda.so libcuda.so.1 libnvidia-ml.so.1; do ln -sf "$runtime" "$out/$name"; done

compile play "$out/$runtime"
if [ "$release" -ge 203 ]; then compile read-settings "$out/$runtime"; fi
