// The two element types. Arithmetic is never done in bfloat16: values are widened on load and rounded once on store.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define SURGKIT_HOST_DEVICE __host__ __device__
#else
#define SURGKIT_HOST_DEVICE
#endif

namespace surgkit::temp {

struct Bfloat16 {
  uint16_t bits;
};

SURGKIT_HOST_DEVICE inline float Widen(float value) { return value; }

SURGKIT_HOST_DEVICE inline float Widen(Bfloat16 value) {
  const uint32_t bits = static_cast<uint32_t>(value.bits) << 16;
  float wide;
  memcpy(&wide, &bits, sizeof wide);
  return wide;
}

SURGKIT_HOST_DEVICE inline void Narrow(float value, float& target) { target = value; }

// Rounds to the nearest value, and ties to even, as PyTorch does.
SURGKIT_HOST_DEVICE inline void Narrow(float value, Bfloat16& target) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  target.bits = static_cast<uint16_t>((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
}

}  // namespace surgkit::temp
