// One token through a Llama or Qwen2 block on the CPU, in one call. As separate operators, it spends most of its time
// between them. Values stay in float32 throughout, whatever the weights' type.
#include <ATen/EmptyTensor.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "binding.h"
#include "products.h"

namespace surgkit {
namespace {

using Values = std::vector<float>;

// products.cc keeps a row's worth on the stack.
constexpr int64_t kWidest = 1 << 16;

bool IsDense(const at::Tensor& tensor) {
  const bool supported = tensor.scalar_type() == at::kFloat || tensor.scalar_type() == at::kBFloat16;
  return supported && tensor.is_cpu() && tensor.is_contiguous() && !tensor.requires_grad() && tensor.numel() > 0 &&
         tensor.dim() > 0 && tensor.size(-1) <= kWidest;
}

bool CanRun(const std::vector<at::Tensor>& tensors) {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return false;
#endif
  return std::all_of(tensors.begin(), tensors.end(), IsDense);
}

Values ValuesOf(const at::Tensor& tensor) {
  const auto copy = [&](const auto* first) { return Values(first, first + tensor.numel()); };
  if (tensor.scalar_type() == at::kFloat) return copy(tensor.const_data_ptr<float>());
  return copy(tensor.const_data_ptr<at::BFloat16>());
}

void Store(const float* values, int64_t count, const at::Tensor& target, int64_t offset) {
  if (target.scalar_type() == at::kFloat) {
    std::copy_n(values, count, target.mutable_data_ptr<float>() + offset);
  } else {
    std::copy_n(values, count, target.mutable_data_ptr<at::BFloat16>() + offset);
  }
}

// Of x's type, and of its shape but for the last axis.
Napi::Value Like(Napi::Env env, const at::Tensor& x, const Values& values) {
  auto shape = x.sizes().vec();
  shape.back() = static_cast<int64_t>(values.size());
  const at::Tensor result(at::detail::empty_cpu(shape, x.scalar_type()));
  Store(values.data(), shape.back(), result, 0);
  return Handles::Of(env).Add(env, result);
}

Matrix MatrixOf(const at::Tensor& tensor, int64_t offset = 0) {
  const char* data = static_cast<const char*>(tensor.const_data_ptr()) + offset * tensor.element_size();
  return {data, tensor.size(-1), tensor.scalar_type() == at::kBFloat16};
}

template <class Body>
void InParallel(int64_t count, int64_t elements_per_item, Body body) {
  // Less than this is done sooner than another thread starts.
  constexpr int64_t kLeastElements = 1 << 15;
  const auto task = [](void* closure, int64_t begin, int64_t end) { (*static_cast<Body*>(closure))(begin, end); };
  ParallelFor(nullptr, count, 1 + kLeastElements / elements_per_item, task, &body);
}

// The products of several matrices with x, one after another. The threads share out all their rows together.
Values Multiply(std::initializer_list<at::Tensor> matrices, const Values& x) {
  const auto width = static_cast<int64_t>(x.size());
  int64_t rows = 0;
  for (const auto& matrix : matrices) {
    TORCH_CHECK(matrix.dim() == 2 && matrix.size(1) == width, "a weight does not fit its input");
    rows += matrix.size(0);
  }
  Values result(rows);
  InParallel(rows, width, [&](int64_t begin, int64_t end) {
    int64_t first = 0;
    for (const auto& matrix : matrices) {
      const int64_t from = std::max<int64_t>(begin - first, 0), to = std::min(end - first, matrix.size(0));
      if (from < to) MultiplyRows(MatrixOf(matrix), x.data(), from, to, result.data() + first);
      first += matrix.size(0);
    }
  });
  return result;
}

void AddTo(Values& target, const Values& values) {
  TORCH_CHECK(target.size() == values.size(), "two vectors differ in length");
  for (size_t i = 0; i < target.size(); ++i) target[i] += values[i];
}

Values RmsNorm(const Values& x, const at::Tensor& weight, double epsilon) {
  Values result = ValuesOf(weight);
  TORCH_CHECK(result.size() == x.size(), "a norm does not fit its input");
  double squares = 0;
  for (const float value : x) squares += value * value;
  const auto scale = static_cast<float>(1 / std::sqrt(squares / static_cast<double>(x.size()) + epsilon));
  for (size_t i = 0; i < x.size(); ++i) result[i] *= x[i] * scale;
  return result;
}

void Rotate(float* head, const Values& cos, const Values& sin) {
  for (size_t i = 0, half = cos.size(); i < half; ++i) {
    const float first = head[i], second = head[i + half];
    head[i] = first * cos[i] - second * sin[i];
    head[i + half] = second * cos[i] + first * sin[i];
  }
}

// keys and values: [1, key heads, capacity, width], of which the first `length` tokens are filled.
Values Attend(const float* queries, int64_t heads, const at::Tensor& keys, const at::Tensor& values, int64_t length) {
  const int64_t width = keys.size(3), group = heads / keys.size(1);
  const float scale = 1 / std::sqrt(static_cast<float>(width));
  Values result(heads * width), all_scores(heads * length);
  InParallel(heads, 4 * length * width, [&](int64_t begin, int64_t end) {
    for (int64_t head = begin; head < end; ++head) {
      const int64_t offset = head / group * keys.size(2) * width;
      float *scores = &all_scores[head * length], *own = &result[head * width];
      MultiplyRows(MatrixOf(keys, offset), queries + head * width, 0, length, scores);
      const float most = *std::max_element(scores, scores + length);
      float total = 0;
      for (int64_t i = 0; i < length; ++i) total += scores[i] = std::exp((scores[i] - most) * scale);
      AddRows(MatrixOf(values, offset), scores, length, own);
      for (int64_t i = 0; i < width; ++i) own[i] /= total;
    }
  });
  return result;
}

// In the order of `DecodingStep` in packages/core/src/backend.ts. The last three may be absent.
enum Part {
  kX,
  kCos,
  kSin,
  kKeys,
  kValues,
  kAttentionNorm,
  kQuery,
  kKey,
  kValue,
  kOutput,
  kMlpNorm,
  kGate,
  kUp,
  kDown,
  kBiases
};

// (tensors, position, epsilon) gives undefined, having changed nothing, where the tensors or the processor do not suit.
Napi::Value DecodeBlock(const Napi::CallbackInfo& info) {
  const auto parts = Handles::Of(info.Env()).GetAll(info[0]);
  const int64_t position = info[1].As<Napi::Number>().Int64Value();
  const double epsilon = info[2].As<Napi::Number>().DoubleValue();
  TORCH_CHECK(parts.size() >= kBiases, "a block lacks some of its tensors");
  if (!CanRun(parts)) return info.Env().Undefined();
  const at::Tensor &keys = parts[kKeys], &values = parts[kValues];
  TORCH_CHECK(keys.dim() == 4 && keys.sizes() == values.sizes() && position >= 0 && position < keys.size(2),
              "the token has no place in the cache");
  const int64_t key_heads = keys.size(1), width = keys.size(3), heads = parts[kQuery].size(0) / width;
  const Values cos = ValuesOf(parts[kCos]), sin = ValuesOf(parts[kSin]);
  Values x = ValuesOf(parts[kX]);

  Values projected = Multiply({parts[kQuery], parts[kKey], parts[kValue]}, RmsNorm(x, parts[kAttentionNorm], epsilon));
  TORCH_CHECK(std::ssize(projected) == (heads + 2 * key_heads) * width && heads > 0 && heads % key_heads == 0 &&
                  2 * std::ssize(cos) == width && sin.size() == cos.size(),
              "the heads do not fit the cache");
  Values biases;
  for (size_t part = kBiases; part < parts.size(); ++part) {
    const Values own = ValuesOf(parts[part]);
    biases.insert(biases.end(), own.begin(), own.end());
  }
  if (!biases.empty()) AddTo(projected, biases);
  for (int64_t head = 0; head < heads + key_heads; ++head) Rotate(&projected[head * width], cos, sin);
  for (int64_t head = 0; head < key_heads; ++head) {
    const int64_t offset = (head * keys.size(2) + position) * width;
    Store(&projected[(heads + head) * width], width, keys, offset);
    Store(&projected[(heads + key_heads + head) * width], width, values, offset);
  }
  AddTo(x, Multiply({parts[kOutput]}, Attend(projected.data(), heads, keys, values, position + 1)));

  Values hidden = Multiply({parts[kGate], parts[kUp]}, RmsNorm(x, parts[kMlpNorm], epsilon));
  const size_t size = hidden.size() / 2;
  for (size_t i = 0; i < size; ++i) hidden[i] *= hidden[size + i] / (1 + std::exp(-hidden[i]));
  hidden.resize(size);
  AddTo(x, Multiply({parts[kDown]}, hidden));
  return Like(info.Env(), parts[kX], x);
}

// ([x, weight, bias?]) is a linear layer on one row, or undefined where the tensors or the processor do not suit.
Napi::Value MultiplyRow(const Napi::CallbackInfo& info) {
  const auto parts = Handles::Of(info.Env()).GetAll(info[0]);
  if (!CanRun(parts) || parts.at(0).numel() != parts[0].size(-1)) return info.Env().Undefined();
  Values result = Multiply({parts.at(1)}, ValuesOf(parts[0]));
  if (parts.size() > 2) AddTo(result, ValuesOf(parts[2]));
  return Like(info.Env(), parts[0], result);
}

}  // namespace

void ExportDecoding(Napi::Object exports) {
  Export(exports, "decodeBlock", DecodeBlock);
  Export(exports, "multiplyRow", MultiplyRow);
}

}  // namespace surgkit
