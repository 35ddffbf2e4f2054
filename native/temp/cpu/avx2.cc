#include <immintrin.h>

#include "cpu/row_loops.h"

namespace surgkit::temp {
namespace {

struct Avx2 {
  using Floats = float __attribute__((vector_size(32)));
  using Words = uint32_t __attribute__((vector_size(32)));

  static Floats MultiplyAdd(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }

  static Words LoadHalves(const Bfloat16* source) {
    return reinterpret_cast<Words>(_mm256_cvtepu16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(source))));
  }

  static void StoreHalves(Bfloat16* target, Words words) {
    const auto both = reinterpret_cast<__m256i>(words);
    const __m128i halves = _mm_packus_epi32(_mm256_castsi256_si128(both), _mm256_extracti128_si256(both, 1));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(target), halves);
  }
};

}  // namespace

constexpr SimdPath kAvx2Path = RowLoops<Avx2>::Path("avx2");

}  // namespace surgkit::temp
