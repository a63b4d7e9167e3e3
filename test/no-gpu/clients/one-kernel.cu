// It fails if any call does.
__global__ void setOne(int* target) { *target = 1; }

int main() {
  int* buffer;
  if (cudaMalloc(&buffer, sizeof(int))) return 1;
  setOne<<<1, 1>>>(buffer);
  return cudaDeviceSynchronize() || cudaFree(buffer);
}
