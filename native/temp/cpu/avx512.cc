#include <immintrin.h>

#include "cpu/row_loops.h"

namespace surgkit::temp {
namespace {

struct Avx512 {
  using Floats = float __attribute__((vector_size(64)));
  using Words = uint32_t __attribute__((vector_size(64)));
  // The masked conversions are the same instructions, but spare GCC 12 a false warning in its own header.
  static constexpr __mmask16 kAllLanes = 0xffff;

  static Floats MultiplyAdd(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }

  static Words LoadHalves(const Bfloat16* source) {
    const __m256i halves = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source));
    return reinterpret_cast<Words>(_mm512_maskz_cvtepu16_epi32(kAllLanes, halves));
  }

  static void StoreHalves(Bfloat16* target, Words words) {
    const __m256i halves = _mm512_maskz_cvtepi32_epi16(kAllLanes, reinterpret_cast<__m512i>(words));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(target), halves);
  }
};

}  // namespace

constexpr SimdPath kAvx512Path = RowLoops<Avx512>::Path("avx512");

}  // namespace surgkit::temp
