// The compiler turns these vectors into whatever the baseline processor has, scalar code included.
#include "cpu/row_loops.h"

namespace surgkit::temp {
namespace {

struct Portable {
  using Floats = float __attribute__((vector_size(16)));
  using Words = uint32_t __attribute__((vector_size(16)));
  using Halves = uint16_t __attribute__((vector_size(8)));

  static Floats MultiplyAdd(Floats a, Floats b, Floats c) { return a * b + c; }

  static Words LoadHalves(const Bfloat16* source) {
    Halves halves;
    memcpy(&halves, source, sizeof halves);
    return __builtin_convertvector(halves, Words);
  }

  static void StoreHalves(Bfloat16* target, Words words) {
    const Halves halves = __builtin_convertvector(words, Halves);
    memcpy(target, &halves, sizeof halves);
  }
};

}  // namespace

constexpr SimdPath kPortablePath = RowLoops<Portable>::Path("portable");

}  // namespace surgkit::temp
