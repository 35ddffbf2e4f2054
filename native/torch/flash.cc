// This file alone is compiled for AVX-512, so it uses no inline function that another file could share.
#include "flash.h"

#include <immintrin.h>
#include <string.h>

// GCC 12 warns of the undefined vectors that its own intrinsics begin from.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

namespace surgkit::flash {
namespace {

constexpr int64_t kLanes = 16;
// Scores are held for this many queries, or keys, at a time.
constexpr int64_t kBlock = 32;
constexpr float kLog2E = 1.442695041f;

int64_t RoundUp(int64_t count, int64_t unit) { return (count + unit - 1) / unit * unit; }
int64_t Clamp(int64_t value, int64_t least, int64_t most) {
  return value < least ? least : value > most ? most : value;
}

// A row's length in scratch memory. Rows that began a power of two apart would evict each other from the cache.
int64_t Pitch(int64_t count) { return RoundUp(count, 2 * kBlock) + kBlock; }

// The lanes from `column` on that lie before `end`.
__mmask16 Before(int64_t column, int64_t end) {
  return static_cast<__mmask16>((1u << Clamp(end - column, 0, kLanes)) - 1);
}

__m256i Narrow(__m512 values) { return reinterpret_cast<__m256i>(_mm512_cvtneps_pbh(values)); }
__m512i LoadHalves(const uint16_t* source, __mmask16 lanes) {
  return _mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(lanes, source));
}
__m512 Widen(__m512i halves) { return _mm512_castsi512_ps(_mm512_slli_epi32(halves, 16)); }

// Within 5e-5, which is a hundredth of bfloat16's rounding. NaN stays NaN.
__m512 Exp2(__m512 x) {
  x = _mm512_max_ps(_mm512_set1_ps(-120), x);
  const __m512 whole = _mm512_roundscale_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC), f = x - whole;
  return _mm512_scalef_ps(1 + f * (0.69314718f + f * (0.24022651f + f * (0.05550411f + f * 0.00961813f))), whole);
}

// Hands out zeroed pieces of the scratch memory.
struct Arena {
  char* next;

  template <class T>
  T* Take(int64_t count) {
    const int64_t bytes = RoundUp(count * sizeof(T), 64);
    return static_cast<T*>(memset((next += bytes) - bytes, 0, bytes));
  }
};

// The right factor of a product. A word holds a column's elements in two neighbouring rows, as the instruction takes
// them.
struct Pairs {
  uint32_t* words;
  int64_t stride;
};

void PackRows(Rows source, int64_t count, int64_t width, Pairs target) {
  for (int64_t row = 0; row < count; row += 2) {
    for (int64_t column = 0; column < width; column += kLanes) {
      const uint16_t* even = source.data + row * source.stride + column;
      const __mmask16 lanes = Before(column, width);
      const __m512i odd = LoadHalves(even + source.stride, row + 1 < count ? lanes : 0);
      _mm512_storeu_si512(target.words + row / 2 * target.stride + column,
                          LoadHalves(even, lanes) | _mm512_slli_epi32(odd, 16));
    }
  }
}

void PackTransposed(Rows source, int64_t count, int64_t width, Pairs target) {
  for (int64_t row = 0; row < count; ++row) {
    for (int64_t pair = 0; pair < width / 2; ++pair) {
      memcpy(target.words + pair * target.stride + row, source.data + row * source.stride + 2 * pair, 4);
    }
  }
}

// `count` rows from `first`, and zeros for the rest of a block.
void CopyBlock(Rows source, int64_t first, int64_t count, int64_t width, Rows block) {
  memset(block.data, 0, kBlock * block.stride * 2);
  for (int64_t i = 0; i < count; ++i)
    memcpy(block.data + i * block.stride, source.data + (first + i) * source.stride, width * 2);
}

template <int kVectors>
void MultiplyTile(Rows a, Pairs b, int64_t depth, float* c, int64_t stride, bool add) {
  __m512 sums[4][kVectors];
#pragma GCC unroll 16
  for (int i = 0; i < 4 * kVectors; ++i) {
    sums[i / kVectors][i % kVectors] =
        add ? _mm512_loadu_ps(c + i / kVectors * stride + i % kVectors * kLanes) : __m512{};
  }
  for (int64_t pair = 0; pair < depth / 2; ++pair) {
#pragma GCC unroll 4
    for (int row = 0; row < 4; ++row) {
      int32_t word;
      memcpy(&word, a.data + row * a.stride + 2 * pair, 4);
      const auto left = reinterpret_cast<__m512bh>(_mm512_set1_epi32(word));
#pragma GCC unroll 4
      for (int i = 0; i < kVectors; ++i) {
        const auto right = reinterpret_cast<__m512bh>(_mm512_loadu_si512(b.words + pair * b.stride + i * kLanes));
        sums[row][i] = _mm512_dpbf16_ps(sums[row][i], left, right);
      }
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < 4 * kVectors; ++i) {
    _mm512_storeu_ps(c + i / kVectors * stride + i % kVectors * kLanes, sums[i / kVectors][i % kVectors]);
  }
}

// c = a b, or c += a b. `rows` is a multiple of 4, `columns` of 16, and `depth` of 2.
void Multiply(Rows a, Pairs b, int64_t rows, int64_t columns, int64_t depth, float* c, int64_t stride,
              bool add = false) {
  for (int64_t column = 0; column < columns;) {
    const bool wide = column + 4 * kLanes <= columns;
    for (int64_t row = 0; row < rows; row += 4) {
      (wide ? MultiplyTile<4> : MultiplyTile<1>)({a.data + row * a.stride, a.stride}, {b.words + column, b.stride},
                                                 depth, c + row * stride + column, stride, add);
    }
    column += wide ? 4 * kLanes : kLanes;
  }
}

void StoreRow(const float* values, float scale, int64_t width, uint16_t* target) {
  for (int64_t column = 0; column < width; column += kLanes) {
    _mm256_mask_storeu_epi16(target + column, Before(column, width), Narrow(_mm512_loadu_ps(values + column) * scale));
  }
}

}  // namespace

size_t ScratchBytes(int64_t queries, int64_t keys, int64_t width) {
  const int64_t pitch = Pitch(queries > keys ? queries : keys), padded = RoundUp(width, kLanes);
  return pitch * (12 * padded + 14 * kBlock + 8) + 10 * kBlock * padded + 16 * 64;
}

void Forward(const Head& h, void* scratch) {
  const int64_t padded = RoundUp(h.width, kLanes), pitch = Pitch(h.keys);
  const float scale = kLog2E / __builtin_sqrtf(static_cast<float>(h.width));
  Arena arena{static_cast<char*>(scratch)};
  const Pairs keys{arena.Take<uint32_t>(padded / 2 * pitch), pitch},
      values{arena.Take<uint32_t>(pitch / 2 * padded), padded};
  const Rows queries{arena.Take<uint16_t>(kBlock * padded), padded},
      weights{arena.Take<uint16_t>(kBlock * pitch), pitch};
  float *scores = arena.Take<float>(kBlock * pitch), *sums = arena.Take<float>(kBlock * padded);
  PackTransposed(h.key, h.keys, h.width, keys);
  PackRows(h.value, h.keys, h.width, values);

  for (int64_t first = 0; first < h.queries; first += kBlock) {
    const int64_t count = Clamp(h.queries - first, 0, kBlock), rows = RoundUp(count, 4);
    const auto seen_by = [&](int64_t i) { return h.causal ? h.keys - h.queries + first + i + 1 : h.keys; };
    const int64_t columns = RoundUp(seen_by(count - 1), kLanes);
    CopyBlock(h.query, first, count, h.width, queries);
    Multiply(queries, keys, rows, columns, h.width, scores, pitch);
    float totals[kBlock];
    for (int64_t i = 0; i < count; ++i) {
      const float* own = scores + i * pitch;
      const int64_t seen = seen_by(i);
      __m512 highest = _mm512_set1_ps(own[0]), total{};
      for (int64_t j = 0; j < seen; j += kLanes)
        highest = _mm512_mask_max_ps(highest, Before(j, seen), highest, _mm512_loadu_ps(own + j));
      const float shift = _mm512_reduce_max_ps(highest) * scale;
      for (int64_t j = 0; j < columns; j += kLanes) {
        const __m512 weight = _mm512_maskz_mov_ps(Before(j, seen), Exp2(_mm512_loadu_ps(own + j) * scale - shift));
        total += weight;
        _mm256_storeu_epi16(weights.data + i * pitch + j, Narrow(weight));
      }
      totals[i] = _mm512_reduce_add_ps(total);
      h.log_totals[first + i] = shift + __builtin_log2f(totals[i]);
    }
    Multiply(weights, values, rows, padded, columns, sums, padded);
    for (int64_t i = 0; i < count; ++i)
      StoreRow(sums + i * padded, 1 / totals[i], h.width, h.output.data + (first + i) * h.output.stride);
  }
}

// By blocks of keys, with every matrix of scores transposed, so that none has to be turned over.
void Backward(const Head& h, const Gradients& g, void* scratch) {
  const int64_t padded = RoundUp(h.width, kLanes), pitch = Pitch(h.queries), end = RoundUp(h.queries, kLanes);
  const float scale = 1 / __builtin_sqrtf(static_cast<float>(h.width));
  Arena arena{static_cast<char*>(scratch)};
  const auto pairs = [&](int64_t rows, int64_t stride) {
    return Pairs{arena.Take<uint32_t>(rows / 2 * stride), stride};
  };
  const auto halves = [&](int64_t rows, int64_t stride) { return Rows{arena.Take<uint16_t>(rows * stride), stride}; };
  const Pairs queries = pairs(pitch, padded), upstream = pairs(pitch, padded), packed_slopes = pairs(kBlock, pitch);
  const Pairs queries_across = pairs(padded, pitch), upstream_across = pairs(padded, pitch);
  const Rows keys = halves(kBlock, padded), values = halves(kBlock, padded), keys_across = halves(padded, kBlock);
  const Rows weights = halves(kBlock, pitch), slopes = halves(kBlock, pitch);
  float *scores = arena.Take<float>(kBlock * pitch), *weight_gradients = arena.Take<float>(kBlock * pitch);
  float *query_gradients = arena.Take<float>(padded * pitch), *sums = arena.Take<float>(kBlock * padded);
  float* means = arena.Take<float>(pitch);
  PackRows(h.query, h.queries, h.width, queries);
  PackRows(g.output, h.queries, h.width, upstream);
  PackTransposed(h.query, h.queries, h.width, queries_across);
  PackTransposed(g.output, h.queries, h.width, upstream_across);
  // The mean of a query's weight gradients, under its own weights.
  for (int64_t i = 0; i < h.queries; ++i) {
    __m512 total{};
    for (int64_t d = 0; d < h.width; d += kLanes) {
      const auto load = [&](Rows rows) {
        return Widen(LoadHalves(rows.data + i * rows.stride + d, Before(d, h.width)));
      };
      total += load(h.output) * load(g.output);
    }
    means[i] = _mm512_reduce_add_ps(total);
  }

  for (int64_t first = 0; first < h.keys; first += kBlock) {
    const int64_t count = Clamp(h.keys - first, 0, kBlock);
    const auto first_seer = [&](int64_t j) { return h.causal ? Clamp(first + j - h.keys + h.queries, 0, end) : 0; };
    const int64_t start = first_seer(0) / kLanes * kLanes, columns = end - start;
    CopyBlock(h.key, first, count, h.width, keys);
    CopyBlock(h.value, first, count, h.width, values);
    Multiply(keys, {queries_across.words + start, pitch}, kBlock, columns, h.width, scores, pitch);
    Multiply(values, {upstream_across.words + start, pitch}, kBlock, columns, h.width, weight_gradients, pitch);
    for (int64_t j = 0; j < kBlock; ++j) {
      for (int64_t i = start; i < end; i += kLanes) {
        const int64_t at = j * pitch + i - start;
        const __mmask16 lanes = j < count ? Before(i, h.queries) & ~Before(i, first_seer(j)) : 0;
        const __m512 exponent =
            _mm512_loadu_ps(scores + at) * (scale * kLog2E) - _mm512_maskz_loadu_ps(lanes, h.log_totals + i);
        const __m512 weight = _mm512_maskz_mov_ps(lanes, Exp2(exponent));
        _mm256_storeu_epi16(weights.data + at, Narrow(weight));
        _mm256_storeu_epi16(slopes.data + at,
                            Narrow(weight * (_mm512_loadu_ps(weight_gradients + at) - _mm512_loadu_ps(means + i))));
      }
      for (int64_t d = 0; d < h.width; ++d) keys_across.data[d * kBlock + j] = keys.data[j * padded + d];
    }
    const auto finish = [&](Rows left, Pairs right, float factor, Rows target) {
      Multiply(left, {right.words + start / 2 * padded, padded}, kBlock, padded, columns, sums, padded);
      for (int64_t j = 0; j < count; ++j)
        StoreRow(sums + j * padded, factor, h.width, target.data + (first + j) * target.stride);
    };
    finish(weights, upstream, 1, g.value);
    finish(slopes, queries, scale, g.key);
    PackRows(slopes, kBlock, columns, packed_slopes);
    Multiply(keys_across, packed_slopes, padded, columns, kBlock, query_gradients + start, pitch, /*add=*/true);
  }
  for (int64_t i = 0; i < h.queries; ++i) {
    for (int64_t d = 0; d < h.width; ++d) sums[d] = query_gradients[d * pitch + i];
    StoreRow(sums, scale, h.width, g.query.data + i * g.query.stride);
  }
}

}  // namespace surgkit::flash
