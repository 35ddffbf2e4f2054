// This file is compiled for AVX2, so it uses no inline function that another file could share.
#include "gemm.h"

#include <immintrin.h>

namespace surgkit::gemm {
namespace {

// Six outputs by one panel fill twelve of the sixteen registers.
constexpr int kRows = 6;
// How many inputs are summed before the next outputs' turn.
constexpr int64_t kDepth = 256;
constexpr int64_t kLineFloats = 16;

int64_t Least(int64_t a, int64_t b) { return a < b ? a : b; }

__attribute__((always_inline)) inline void Transpose(__m256 (&rows)[kLanes]) {
  __m256 pairs[kLanes], quads[kLanes];
#pragma GCC unroll 4
  for (int i = 0; i < kLanes; i += 2) {
    pairs[i] = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
    pairs[i + 1] = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
  }
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) {
    const int from = i / 2 * 4 + i % 2;
    quads[2 * i] = _mm256_shuffle_ps(pairs[from], pairs[from + 2], 0x44);
    quads[2 * i + 1] = _mm256_shuffle_ps(pairs[from], pairs[from + 2], 0xee);
  }
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) {
    rows[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
    rows[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
  }
}

// x (1 + tanh u) / 2, which is x / (1 + e^-2u). The power is 2^n times a Taylor series, good to the last bits.
__m256 GeluTanh(__m256 x) {
  const __m256 exponent = x * (x * x * -0.0713548163f - 1.5957691216f);
  const __m256 t = _mm256_min_ps(_mm256_set1_ps(88.0f), _mm256_max_ps(_mm256_set1_ps(-87.0f), exponent));
  const __m256 n = _mm256_round_ps(t * 1.44269504f, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
  const __m256 r = t - n * 0.693359375f + n * 2.12194440e-4f;
  const __m256 tail = ((r * (1 / 5040.0f) + 1 / 720.0f) * r + 1 / 120.0f) * r + 1 / 24.0f;
  const __m256 series = (((tail * r + 1 / 6.0f) * r + 0.5f) * r + 1.0f) * r + 1.0f;
  const __m256i power = _mm256_slli_epi32(_mm256_add_epi32(_mm256_cvtps_epi32(n), _mm256_set1_epi32(127)), 23);
  // Far below zero it is zero, and not a subnormal number that would slow the next layer.
  const __m256 matters = _mm256_cmp_ps(exponent, _mm256_set1_ps(40.0f), _CMP_NGT_UQ);
  return _mm256_and_ps(x, matters) / (series * _mm256_castsi256_ps(power) + 1.0f);
}

// Adds `depth` terms to `sums`, which is [kRows, kTileTokens], for `kVectors` registers of tokens.
template <int kVectors>
void Accumulate(const float* const (&rows)[kRows], const float* panel, int64_t depth, float* sums) {
  __m256 own[kRows][kVectors];
#pragma GCC unroll 12
  for (int i = 0; i < kRows * kVectors; ++i) own[i / kVectors][i % kVectors] = _mm256_setzero_ps();
#pragma GCC unroll 4
  for (int64_t k = 0; k < depth; ++k) {
    __m256 x[kVectors];
#pragma GCC unroll 2
    for (int v = 0; v < kVectors; ++v) x[v] = _mm256_loadu_ps(panel + k * kPanel + v * kLanes);
#pragma GCC unroll 6
    for (int i = 0; i < kRows; ++i) {
      const __m256 weight = _mm256_set1_ps(rows[i][k]);
#pragma GCC unroll 2
      for (int v = 0; v < kVectors; ++v) own[i][v] = _mm256_fmadd_ps(weight, x[v], own[i][v]);
    }
  }
#pragma GCC unroll 12
  for (int i = 0; i < kRows * kVectors; ++i) {
    float* sum = sums + i / kVectors * kTileTokens + i % kVectors * kLanes;
    _mm256_store_ps(sum, _mm256_load_ps(sum) + own[i / kVectors][i % kVectors]);
  }
}

// From [outputs, kTileTokens] to y's own layout, with the bias and activation.
void Finish(const Product& p, const float* sums, int64_t first_token, int64_t tokens, int64_t first, int64_t outputs) {
  for (int64_t token = 0; token < tokens; token += kLanes) {
    for (int64_t output = 0; output < outputs; output += kLanes) {
      __m256 block[kLanes];
#pragma GCC unroll 8
      for (int i = 0; i < kLanes; ++i) block[i] = _mm256_load_ps(sums + (output + i) * kTileTokens + token);
      Transpose(block);
      const __m256 bias = p.bias ? _mm256_loadu_ps(p.bias + first + output) : _mm256_setzero_ps();
      for (int64_t i = 0; i < Least(kLanes, tokens - token); ++i) {
        const __m256 y = block[i] + bias;
        _mm256_storeu_ps(p.y + (first_token + token + i) * p.outputs + first + output, p.gelu_tanh ? GeluTanh(y) : y);
      }
    }
  }
}

}  // namespace

void PackPanel(const Product& p, int64_t panel) {
  for (int64_t half = 0; half < kPanel; half += kLanes) {
    for (int64_t k = 0; k < p.inputs; k += kLanes) {
      __m256 block[kLanes];
      // Past the last token it is repeated, and its sums are never stored.
#pragma GCC unroll 8
      for (int i = 0; i < kLanes; ++i)
        block[i] = _mm256_loadu_ps(p.x + Least(panel * kPanel + half + i, p.tokens - 1) * p.inputs + k);
      Transpose(block);
#pragma GCC unroll 8
      for (int i = 0; i < kLanes; ++i)
        _mm256_storeu_ps(p.packed + (panel * p.inputs + k + i) * kPanel + half, block[i]);
    }
  }
}

void MultiplyTile(const Product& p, int64_t first_token, int64_t tokens, int64_t first_output) {
  alignas(64) float sums[kTileOutputs * kTileTokens] = {};
  const int64_t outputs = Least(kTileOutputs, p.outputs - first_output);
  const int64_t panels = (tokens + kPanel - 1) / kPanel;
  const auto row_at = [&](int64_t output, int64_t k) {
    return p.weight + Least(first_output + output, p.outputs - 1) * p.inputs + Least(k, p.inputs - 1);
  };
  for (int64_t k = 0; k < p.inputs; k += kDepth) {
    const int64_t depth = Least(kDepth, p.inputs - k), lines = (depth / kLineFloats + panels) / panels;
    for (int64_t output = 0; output < outputs; output += kRows) {
      const bool is_last = output + kRows >= outputs;
      const float *rows[kRows], *next[kRows];
      for (int i = 0; i < kRows; ++i) {
        rows[i] = row_at(output + i, k);
        next[i] = is_last ? row_at(i, k + kDepth) : row_at(output + kRows + i, k);
      }
      for (int64_t panel = 0; panel < panels; ++panel) {
        // The weights come from memory, so the next rows are fetched a little with each panel.
        for (int64_t line = panel * lines; line < (panel + 1) * lines; ++line) {
          for (const float* row : next)
            __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(row) + 64 * line), 0, 2);
        }
        const int64_t token = panel * kPanel;
        const float* packed = p.packed + (first_token + token) * p.inputs + k * kPanel;
        float* own = sums + output * kTileTokens + token;
        tokens - token > kLanes ? Accumulate<2>(rows, packed, depth, own) : Accumulate<1>(rows, packed, depth, own);
      }
    }
  }
  Finish(p, sums, first_token, tokens, first_output, outputs);
}

}  // namespace surgkit::gemm
