// The CUDA backend. It launches without the <<<>>> syntax, so that tests can compile this file as C++ and emulate it.
#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "backend.h"
#include "cuda/passes.cuh"

namespace surgkit::temp {
namespace {

void Check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  // Cleared, so that the next call does not report it again.
  cudaGetLastError();
  if (status == cudaErrorMemoryAllocation) throw std::bad_alloc();
  throw std::runtime_error(std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status) + ".");
}

__global__ void __launch_bounds__(kBlockSize) StepKernel(const Problem p, const Step step) {
  RunStep(BlockTeam{}, step, p, blockIdx.x);
}

// The passes for one element type and pack size.
struct Passes {
  using Pass = void (*)(Problem);
  int64_t tile_columns;
  Pass scan, assemble, project, differentiate;

  template <class Element, int kPack>
  static Passes Of() {
    return {FrameTile<kPack>::kColumns, ScanVisualKernel<Element, kPack>, AssembleMemoryKernel<Element, kPack>,
            ProjectMemoryGradientKernel<Element, kPack>, DifferentiateVisualKernel<Element, kPack>};
  }
};

template <class Element>
Passes ChoosePasses(const Problem& p) {
  constexpr int kWidest = kVectorBytes / sizeof(Element);
  const void* arrays[] = {p.visual, p.grid_separator, p.frame_separator, p.frame_means,
                          p.memory, p.grad.memory,    p.grad.visual};
  // A view into a larger tensor can start anywhere.
  bool aligned = p.width % kWidest == 0;
  for (const void* array : arrays) aligned = aligned && reinterpret_cast<uintptr_t>(array) % kVectorBytes == 0;
  return aligned ? Passes::Of<Element, kWidest>() : Passes::Of<Element, 1>();
}

Passes PassesFor(const Problem& p) { return p.bfloat16 ? ChoosePasses<Bfloat16>(p) : ChoosePasses<float>(p); }

class CudaBackend final : public Backend {
 public:
  CudaBackend(const SurgkitContext& context, int32_t device) : stream_(static_cast<cudaStream_t>(context.stream)) {
    Check(cudaGetDevice(&previous_device_), "find the current GPU");
    Check(cudaSetDevice(device), "choose the GPU");
    switched_ = device != previous_device_;
  }

  // A destructor cannot report a failure, and the caller's next CUDA call will.
  ~CudaBackend() override {
    if (switched_) cudaSetDevice(previous_device_);
  }

  void Clear(void* target, size_t bytes) override { Check(cudaMemsetAsync(target, 0, bytes, stream_), "clear memory"); }

  // Pageable memory has been staged when this returns, so the caller may free it.
  void Upload(void* target, const void* host, size_t bytes) override {
    Check(cudaMemcpyAsync(target, host, bytes, cudaMemcpyHostToDevice, stream_), "copy to the GPU");
  }

  void Download(void* host, const void* source, size_t bytes) override {
    Check(cudaMemcpyAsync(host, source, bytes, cudaMemcpyDeviceToHost, stream_), "copy from the GPU");
    Check(cudaStreamSynchronize(stream_), "finish the kernels");
  }

  void Run(Step step, const Problem& p) override { Launch(StepKernel, TeamCount(step, p), p, step); }

  int64_t ScanParts(const Problem& p) const override { return CeilDivide(p.width, PassesFor(p).tile_columns); }

  void ScanVisual(const Problem& p) override { Launch(PassesFor(p).scan, p.frames * p.parts, p); }
  void AssembleMemory(const Problem& p) override { Launch(PassesFor(p).assemble, MemoryTokens(p), p); }
  void ProjectMemoryGradient(const Problem& p) override { Launch(PassesFor(p).project, MemoryTokens(p), p); }

  void DifferentiateVisual(const Problem& p) override {
    // The fused backward pass has no scan to set `parts`.
    Problem tiled = p;
    tiled.parts = ScanParts(p);
    Launch(PassesFor(p).differentiate, p.frames * tiled.parts, tiled);
  }

 private:
  template <class... Parameters>
  void Launch(void (*kernel)(Parameters...), int64_t blocks, const Parameters&... arguments) const {
    if (blocks > INT32_MAX) throw std::invalid_argument("the input needs more blocks than a GPU can launch.");
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(blocks));
    config.blockDim = dim3(kBlockSize);
    config.stream = stream_;
    Check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
  }

  cudaStream_t stream_;
  int previous_device_ = 0;
  bool switched_ = false;
};

}  // namespace

std::unique_ptr<Backend> MakeCudaBackend(const SurgkitContext& context, int32_t device) {
  return std::make_unique<CudaBackend>(context, device);
}

}  // namespace surgkit::temp
