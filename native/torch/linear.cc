// Shares out gemm.cc's tiles among libtorch's threads.
#include "binding.h"

#ifdef __x86_64__
#include <ATen/Parallel.h>

#include <algorithm>
#include <atomic>

#include "gemm.h"
#endif

namespace surgkit {
namespace {

#ifdef __x86_64__

// Each thread takes the next item, so that one that shares its core with a decoder holds up no other.
template <class Body>
void ForEachInTurn(int64_t count, Body body) {
  std::atomic<int64_t> next = 0;
  auto work = [&] {
    for (int64_t index; (index = next++) < count;) body(index);
  };
  const auto task = [](void* closure, int64_t, int64_t) { (*static_cast<decltype(work)*>(closure))(); };
  ParallelFor(nullptr, std::min<int64_t>(at::get_num_threads(), count), 1, task, &work);
}

at::Tensor TryLinear(const std::vector<at::Tensor>& operands, bool gelu_tanh) {
  // With AVX-512, oneDNN's wider kernels are the ones to use.
  static const bool suits =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && !__builtin_cpu_supports("avx512f");
  for (const auto& x : operands) {
    if (!suits || !x.is_cpu() || x.scalar_type() != at::kFloat || x.requires_grad() || x.dim() == 0 || x.numel() == 0)
      return {};
  }
  const at::Tensor& weight = operands.at(1);
  TORCH_CHECK(weight.dim() == 2 && operands[0].size(-1) == weight.size(1) &&
                  (operands.size() < 3 || operands[2].numel() == weight.size(0)),
              "the input, weight and bias do not fit together");
  const int64_t outputs = weight.size(0), inputs = weight.size(1), tokens = operands[0].numel() / inputs;
  if (tokens < gemm::kPanel || inputs % gemm::kLanes != 0 || outputs % gemm::kLanes != 0 || !weight.is_contiguous())
    return {};

  const auto parts_of = [](int64_t count, int64_t size) { return (count + size - 1) / size; };
  const int64_t panels = parts_of(tokens, gemm::kPanel);
  const at::Tensor x = operands[0].contiguous(), bias = operands.size() > 2 ? operands[2].contiguous() : at::Tensor();
  auto shape = x.sizes().vec();
  shape.back() = outputs;
  const at::Tensor y = x.new_empty(shape), packed = x.new_empty({panels * gemm::kPanel, inputs});
  const gemm::Product product{tokens,
                              inputs,
                              outputs,
                              x.const_data_ptr<float>(),
                              weight.const_data_ptr<float>(),
                              bias.defined() ? bias.const_data_ptr<float>() : nullptr,
                              packed.mutable_data_ptr<float>(),
                              y.mutable_data_ptr<float>(),
                              gelu_tanh};
  ForEachInTurn(panels, [&](int64_t panel) { gemm::PackPanel(product, panel); });
  // Tiles of nearly equal height, since a low one would read the weights for few tokens.
  const int64_t height = parts_of(panels, parts_of(tokens, gemm::kTileTokens)) * gemm::kPanel;
  const int64_t across = parts_of(outputs, gemm::kTileOutputs);
  ForEachInTurn(parts_of(tokens, height) * across, [&](int64_t tile) {
    const int64_t first = tile / across * height;
    gemm::MultiplyTile(product, first, std::min(height, tokens - first), tile % across * gemm::kTileOutputs);
  });
  return y;
}

#else

at::Tensor TryLinear(const std::vector<at::Tensor>&, bool) { return {}; }

#endif

// ([x, weight, bias?], gelu_tanh) gives undefined where the tensors or the processor do not suit.
Napi::Value MultiplyInAvx2(const Napi::CallbackInfo& info) {
  auto& handles = Handles::Of(info.Env());
  return handles.Add(info.Env(), TryLinear(handles.GetAll(info[0]), info[1].As<Napi::Boolean>().Value()));
}

}  // namespace

void ExportLinear(Napi::Object exports) { Export(exports, "multiplyInAvx2", MultiplyInAvx2); }

}  // namespace surgkit
