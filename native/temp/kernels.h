// TEMP's kernels, for a binding to call.
//
// They throw std::invalid_argument for bad input, std::bad_alloc, and std::runtime_error when CUDA fails.
// Each has finished when it returns, on a GPU too, since it must read back whether its input was finite.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "problem.h"
#include "surgkit/kernel.h"

namespace surgkit::temp {

struct Call {
  // Inputs and outputs by name, all on one device. Outputs may be uninitialised.
  std::map<std::string, SurgkitTensor> tensors;
  Options options;
  int64_t top_k = 0;
  // The selected frames, where the caller has chosen them.
  std::vector<int32_t> frames;
  // One draw for each frame, unless there is no noise.
  std::vector<double> gumbel;
  // A CPU path to force, or empty.
  std::string simd;
};

// Empty from the kernels that select nothing.
struct Selection {
  std::vector<int32_t> selected;
  std::vector<int32_t> ranks;
};

struct Kernel {
  const char* name;
  Selection (*run)(const Call& call, const SurgkitContext& context);
};

extern const std::array<Kernel, 8> kKernels;

}  // namespace surgkit::temp
