#include <arm_neon.h>

#include "cpu/row_loops.h"

namespace surgkit::temp {
namespace {

struct Neon {
  using Floats = float32x4_t;
  using Words = uint32x4_t;

  static Floats MultiplyAdd(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }

  static Words LoadHalves(const Bfloat16* source) { return vmovl_u16(vld1_u16(&source->bits)); }

  static void StoreHalves(Bfloat16* target, Words words) { vst1_u16(&target->bits, vmovn_u32(words)); }
};

}  // namespace

constexpr SimdPath kNeonPath = RowLoops<Neon>::Path("neon");

}  // namespace surgkit::temp
