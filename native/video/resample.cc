#include "resample.h"

#include <algorithm>
#include <cstring>

namespace surgkit::video {
namespace {

constexpr int kFractionBits = 22;
// So many sums stay in vector registers.
constexpr int kBlock = 64;

// Makes one block of an output line from the same block of the input lines.
[[gnu::always_inline]] inline void MixLines(const uint8_t* from, ptrdiff_t from_stride, uint8_t* to,
                                            ptrdiff_t to_stride, const Taps& taps, size_t line) {
  int32_t sums[kBlock];
  std::fill_n(sums, kBlock, 1 << (kFractionBits - 1));
  const uint8_t* input = from + taps.first[line] * from_stride;
  for (int tap = taps.offsets[line], end = taps.offsets[line + 1]; tap < end; ++tap, input += from_stride) {
    const int32_t weight = taps.weights[tap];
    for (int i = 0; i < kBlock; ++i) sums[i] += input[i] * weight;
  }
  uint8_t* output = to + line * to_stride;
  for (int i = 0; i < kBlock; ++i) output[i] = static_cast<uint8_t>(std::clamp(sums[i] >> kFractionBits, 0, 255));
}

[[gnu::always_inline]] inline void ResampleDown(const Picture& from, const Picture& to, const Taps& taps) {
  for (size_t line = 0; line < taps.first.size(); ++line) {
    for (int x = 0; x < 3 * to.size.width; x += kBlock) {
      MixLines(from.data + x, from.stride, to.data + x, to.stride, taps, line);
    }
  }
}

// Turns a strip of rows on its side, with four bytes a pixel, so that each column is one block.
[[gnu::always_inline]] inline void ResampleAcross(const Picture& from, const Picture& to, const Taps& taps) {
  constexpr int kRows = kBlock / 4;
  std::vector<uint8_t> inputs(from.size.width * kBlock), outputs(to.size.width * kBlock);
  uint8_t *const input = inputs.data(), *const output = outputs.data();
  const int from_width = from.size.width, to_width = to.size.width;
  for (int top = 0; top < to.size.height; top += kRows) {
    const int rows = std::min(kRows, to.size.height - top);
    const uint8_t* sources[kRows];
    for (int row = 0; row < kRows; ++row) sources[row] = from.Row(top + std::min(row, rows - 1));
    for (int x = 0; x < from_width; ++x) {
      for (int row = 0; row < kRows; ++row) std::memcpy(input + x * kBlock + 4 * row, sources[row] + 3 * x, 4);
    }
    for (int x = 0; x < to_width; ++x) MixLines(input, kBlock, output, kBlock, taps, x);
    for (int row = 0; row < rows; ++row) {
      uint8_t* target = to.Row(top + row);
      for (int x = 0; x < to_width; ++x) std::memcpy(target + 3 * x, output + x * kBlock + 4 * row, 4);
    }
  }
}

#ifdef __x86_64__
// The baseline of x86-64 cannot multiply vectors of 32-bit integers.
[[gnu::target("avx2")]] void ResampleWithAvx2(const Picture& from, const Picture& to, const Taps& taps) {
  taps.is_across ? ResampleAcross(from, to, taps) : ResampleDown(from, to, taps);
}
#endif

}  // namespace

Size Taps::Apply(Size from) const {
  const int length = is_across ? from.width : from.height;
  bool fits = offsets.size() == first.size() + 1 && offsets[0] == 0 && size_t(offsets.back()) == weights.size();
  for (size_t i = 0; fits && i < first.size(); ++i) {
    fits = first[i] >= 0 && offsets[i + 1] >= offsets[i] && offsets[i + 1] - offsets[i] <= length - first[i];
  }
  if (!fits) throw std::invalid_argument("The taps do not fit the picture.");
  (is_across ? from.width : from.height) = static_cast<int>(first.size());
  return from;
}

void Resample(const Picture& from, const Picture& to, const Taps& taps) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return ResampleWithAvx2(from, to, taps);
#endif
  taps.is_across ? ResampleAcross(from, to, taps) : ResampleDown(from, to, taps);
}

}  // namespace surgkit::video
