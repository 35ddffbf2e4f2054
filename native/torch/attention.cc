// Shares out flash.cc's heads among libtorch's threads, and gives it its place in autograd.
#include "binding.h"

#ifdef __x86_64__
#include <ATen/Parallel.h>
#include <cpuid.h>
#include <torch/csrc/autograd/custom_function.h>

#include <atomic>

#include "flash.h"
#endif

namespace surgkit {
namespace {

#ifdef __x86_64__

// With AMX, libtorch's own kernel is the faster.
bool SuitsProcessor() {
  unsigned a = 0, b = 0, c = 0, d = 0;
  constexpr unsigned kAmxBfloat16 = 1 << 22;
  return __builtin_cpu_supports("avx512bf16") && __get_cpuid_count(7, 0, &a, &b, &c, &d) && !(d & kAmxBfloat16);
}

at::Tensor WithDenseRows(const at::Tensor& x) { return x.stride(3) == 1 ? x : x.contiguous(); }

// [batch, heads, tokens, width], laid out token by token, as the layers on either side want it.
at::Tensor NewHeads(const at::Tensor& query, int64_t tokens) {
  return query.new_empty({query.size(0), tokens, query.size(1), query.size(3)}).transpose(1, 2);
}

// `saved` is the query, key, value, output and log totals. `body` gets a head, a way to any tensor's rows for it, and
// scratch memory.
template <class Body>
void ForEachHead(const std::vector<at::Tensor>& saved, bool causal, Body body) {
  const int64_t heads = saved[0].size(1), count = saved[0].size(0) * heads;
  const int64_t queries = saved[0].size(2), keys = saved[1].size(2), width = saved[0].size(3);
  const int64_t threads = std::min<int64_t>(at::get_num_threads(), count);
  const auto bytes = static_cast<int64_t>((flash::ScratchBytes(queries, keys, width) + 63) / 64 * 64);
  const at::Tensor scratch = saved[0].new_empty({threads, bytes}, at::kByte);
  // Each thread takes the next head, so that one that shares its core with ffmpeg holds up no other.
  std::atomic<int64_t> next = 0;
  auto work = [&](int64_t thread) {
    for (int64_t index; (index = next++) < count;) {
      const auto rows = [&](const at::Tensor& x) {
        const int64_t offset = index / heads * x.stride(0) + index % heads / (heads / x.size(1)) * x.stride(1);
        return flash::Rows{static_cast<uint16_t*>(const_cast<void*>(x.const_data_ptr())) + offset, x.stride(2)};
      };
      float* log_totals = saved[4].data_ptr<float>() + index * queries;
      const flash::Head head{queries,        keys,           width,          causal,    rows(saved[0]),
                             rows(saved[1]), rows(saved[2]), rows(saved[3]), log_totals};
      body(head, rows, static_cast<char*>(scratch.data_ptr()) + thread * bytes);
    }
  };
  const auto task = [](void* closure, int64_t begin, int64_t) { (*static_cast<decltype(work)*>(closure))(begin); };
  ParallelFor(nullptr, threads, 1, task, &work);
}

struct FlashAttention : torch::autograd::Function<FlashAttention> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& query, const at::Tensor& key,
                            const at::Tensor& value, bool causal) {
    // Detached, because autograd restricts a view that a custom function returns.
    const std::vector<at::Tensor> saved{query, key, value, NewHeads(query, query.size(2)).detach(),
                                        query.new_empty({query.numel() / query.size(3)}, at::kFloat)};
    ForEachHead(saved, causal, [](const flash::Head& head, auto, void* scratch) { flash::Forward(head, scratch); });
    context->save_for_backward(saved);
    context->saved_data["causal"] = causal;
    return saved[3];
  }

  static std::vector<at::Tensor> backward(torch::autograd::AutogradContext* context, std::vector<at::Tensor> upstream) {
    const auto saved = context->get_saved_variables();
    const at::Tensor output = WithDenseRows(upstream[0]), query = NewHeads(saved[0], saved[0].size(2));
    const at::Tensor key = NewHeads(saved[0], saved[1].size(2)), value = NewHeads(saved[0], saved[1].size(2));
    ForEachHead(saved, context->saved_data["causal"].toBool(), [&](const flash::Head& head, auto rows, void* scratch) {
      flash::Backward(head, {rows(output), rows(query), rows(key), rows(value)}, scratch);
    });
    const int64_t key_heads = saved[1].size(1), group = saved[0].size(1) / key_heads;
    const auto shared = [&](const at::Tensor& x) { return group == 1 ? x : x.unflatten(1, {key_heads, group}).sum(2); };
    return {query, shared(key), shared(value), {}};
  }
};

at::Tensor TryAttention(const std::vector<at::Tensor>& inputs, bool causal) {
  static const bool suits = SuitsProcessor();
  for (const auto& x : inputs) {
    if (!suits || !x.is_cpu() || x.scalar_type() != at::kBFloat16 || x.dim() != 4 || x.numel() == 0 ||
        x.size(3) % 2 != 0)
      return {};
  }
  const at::Tensor &query = inputs.at(0), &key = inputs.at(1), &value = inputs.at(2);
  TORCH_CHECK(key.sizes() == value.sizes() && key.size(0) == query.size(0) && key.size(3) == query.size(3) &&
                  query.size(1) % key.size(1) == 0 && (!causal || query.size(2) <= key.size(2)),
              "the queries, keys and values do not fit together");
  // One query does not repay the packing, and few heads would leave most of many cores idle.
  if (query.size(2) == 1 || 2 * query.size(0) * query.size(1) < at::get_num_threads()) return {};
  return FlashAttention::apply(WithDenseRows(query), WithDenseRows(key), WithDenseRows(value), causal);
}

#else

at::Tensor TryAttention(const std::vector<at::Tensor>&, bool) { return {}; }

#endif

// ([query, key, value], causal) gives undefined where the tensors or the processor do not suit.
Napi::Value AttendInBfloat16(const Napi::CallbackInfo& info) {
  auto& handles = Handles::Of(info.Env());
  return handles.Add(info.Env(), TryAttention(handles.GetAll(info[0]), info[1].As<Napi::Boolean>().Value()));
}

}  // namespace

void ExportAttention(Napi::Object exports) { Export(exports, "attendInBfloat16", AttendInBfloat16); }

}  // namespace surgkit
