// The CUDA source, unchanged. Its <cuda_runtime.h> is the one in this folder.
#include "cuda/backend.cu"
