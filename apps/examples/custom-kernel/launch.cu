#include <cuda_runtime.h>

#include "max_similarity.h"

template <typename Step>
__global__ void ForEach(int64_t count, Step step) {
  const int64_t stride = int64_t{gridDim.x} * blockDim.x;
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += stride) step(i);
}

template <typename Step>
const char* LaunchOnGpu(const SurgkitContext& context, int device, int64_t count, const Step& step) {
  cudaError_t status = cudaSetDevice(device);
  if (status == cudaSuccess) {
    ForEach<<<1024, 256, 0, static_cast<cudaStream_t>(context.stream)>>>(count, step);
    status = cudaGetLastError();
  }
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

template const char* LaunchOnGpu(const SurgkitContext&, int, int64_t, const Forward&);
template const char* LaunchOnGpu(const SurgkitContext&, int, int64_t, const Backward&);
