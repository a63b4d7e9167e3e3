__device__ int elsewhere = 42;
__device__ int readElsewhere() { return elsewhere; }
