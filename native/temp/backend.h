// What a device must supply: a way to run the shared steps, and the four passes that move nearly all of the bytes.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "problem.h"
#include "steps/step.h"
#include "surgkit/kernel.h"

namespace surgkit::temp {

// Work is done in the order of the calls, but need not have finished before `Download` returns.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual void Clear(void* target, size_t bytes) = 0;
  virtual void Upload(void* target, const void* host, size_t bytes) = 0;
  virtual void Download(void* host, const void* source, size_t bytes) = 0;

  virtual void Run(Step step, const Problem& p) = 0;

  // The value for `Problem::parts`.
  virtual int64_t ScanParts(const Problem& p) const = 0;
  // Reads `visual` once, for `moments` and `frame_means`.
  virtual void ScanVisual(const Problem& p) = 0;
  // Writes `memory`.
  virtual void AssembleMemory(const Problem& p) = 0;
  // Writes `grad.token_weights`.
  virtual void ProjectMemoryGradient(const Problem& p) = 0;
  // Reads `visual` once, for `grad.visual` and `grad.query_by_frame`.
  virtual void DifferentiateVisual(const Problem& p) = 0;
};

// `simd` names a path, or is empty for the processor's best.
std::unique_ptr<Backend> MakeCpuBackend(const SurgkitContext& context, bool bfloat16, const std::string& simd);

// Defined only in a build with SURGKIT_CUDA.
std::unique_ptr<Backend> MakeCudaBackend(const SurgkitContext& context, int32_t device);

}  // namespace surgkit::temp
