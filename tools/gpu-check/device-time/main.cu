// Prints, as JSON, the seconds for which fused TEMP holds a GPU at the paper's size in bfloat16: from its first kernel
// until its selection has been read back. Its launches queue behind other work, as they do in a model.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <list>
#include <stdexcept>
#include <utility>

#include "kernels.h"

namespace surgkit::temp {
namespace {

constexpr int64_t kFrames = 64, kSide = 14, kWidth = 3584, kTextTokens = 24, kTopK = 10;
constexpr int64_t kTokens = kTopK * kSide * (kSide + 1) + 2 * kFrames - 1;
constexpr int kRuns = 201;

int gpu = 0;

void Check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

__global__ void KeepBusy(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

template <class Element>
__global__ void FillAtRandom(Element* values, int64_t count, uint32_t seed) {
  for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    uint32_t bits = static_cast<uint32_t>(i + 7919 * seed) * 2654435761u;
    bits = (bits ^ bits >> 15) * 2246822519u;
    Narrow(bits / 2147483648.0f - 1, values[i]);
  }
}

// It lives until the program ends.
template <class Element>
SurgkitTensor Draw(std::vector<int64_t> sizes) {
  static std::list<std::vector<int64_t>> shapes;
  int64_t count = 1;
  for (const int64_t size : sizes) count *= size;
  Element* data = nullptr;
  Check(cudaMalloc(&data, count * sizeof(Element)));
  auto& shape = shapes.emplace_back(std::move(sizes));
  FillAtRandom<<<1024, 256>>>(data, count, static_cast<uint32_t>(shapes.size()));
  const SurgkitDataType dtype{sizeof(Element) == 2 ? kSurgkitBfloat : kSurgkitFloat, 8 * sizeof(Element), 1};
  return {data, {kSurgkitCuda, gpu}, static_cast<int32_t>(shape.size()), dtype, shape.data(), nullptr, 0};
}

// Scratch memory is cut from one block, which is as quick as an engine's caching allocator.
Selection Run(const std::string& name, const Call& call) {
  static void* const block = Draw<float>({1 << 22}).data;
  char* next = static_cast<char*>(block);
  SurgkitContext context{SURGKIT_CONTEXT_VERSION, 1, nullptr, &next, nullptr, [](void*, void*) {}, nullptr};
  context.allocate = [](void* user, size_t bytes) -> void* {
    return std::exchange(*static_cast<char**>(user), *static_cast<char**>(user) + (bytes + 511) / 512 * 512);
  };
  const auto named = [&](const Kernel& kernel) { return name == kernel.name; };
  return std::find_if(kKernels.begin(), kKernels.end(), named)->run(call, context);
}

double MedianSeconds(const std::string& name, Call call) {
  // Two inputs take turns, so that neither is found in the cache.
  SurgkitTensor other = Draw<Bfloat16>({kFrames, kSide, kSide, kWidth});
  cudaEvent_t start, end;
  Check(cudaEventCreate(&start));
  Check(cudaEventCreate(&end));
  std::vector<float> milliseconds(kRuns);
  for (float& elapsed : milliseconds) {
    std::swap(call.tensors["visual"], other);
    KeepBusy<<<1, 1>>>(400'000);
    Check(cudaEventRecord(start));
    Run(name, call);
    Check(cudaEventRecord(end));
    Check(cudaEventSynchronize(end));
    Check(cudaEventElapsedTime(&elapsed, start, end));
  }
  std::sort(milliseconds.begin(), milliseconds.end());
  return milliseconds[kRuns / 2] / 1000.0;
}

void Measure(int device) {
  Check(cudaSetDevice(gpu = device));
  Call call;
  call.top_k = kTopK;
  const std::map<std::string, std::vector<int64_t>> inputs = {{"visual", {kFrames, kSide, kSide, kWidth}},
                                                              {"text", {kTextTokens, kWidth}},
                                                              {"separators.grid", {kWidth}},
                                                              {"separators.frame", {kWidth}}};
  for (const auto& [name, shape] : inputs) {
    call.tensors[name] = Draw<Bfloat16>(shape);
    call.tensors["grad." + name] = Draw<Bfloat16>(shape);
  }
  for (const char* name : {"memory", "upstream.memory"}) call.tensors[name] = Draw<Bfloat16>({kTokens, kWidth});
  for (const char* name : {"patchScores", "patchNorms"}) call.tensors[name] = Draw<float>({kFrames, kSide, kSide});
  call.tensors["frameScores"] = Draw<float>({kFrames});
  call.tensors["frameMeans"] = Draw<float>({kFrames, kWidth});
  const double forward = MedianSeconds("temp", call);
  call.frames = Run("temp", call).selected;
  std::printf("{\"forward\": %g, \"backward\": %g}\n", forward, MedianSeconds("tempBackward", call));
}

}  // namespace
}  // namespace surgkit::temp

// The argument is the GPU's number.
int main(int count, char** arguments) { surgkit::temp::Measure(count > 1 ? std::stoi(arguments[1]) : 0); }
