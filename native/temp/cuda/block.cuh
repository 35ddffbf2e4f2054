// Reductions and vector accesses for a block of threads. None uses atomics, so results repeat exactly.
#pragma once

#include <cuda_runtime.h>

#include "element.h"

namespace surgkit::temp {

constexpr int kWarpSize = 32;
constexpr int kWarps = 8;
constexpr int kBlockSize = kWarps * kWarpSize;

__device__ inline int Lane() { return static_cast<int>(threadIdx.x) % kWarpSize; }
__device__ inline int Warp() { return static_cast<int>(threadIdx.x) / kWarpSize; }

// Every lane must call it, and every lane gets the result.
template <class T, class Combine>
__device__ T WarpReduce(T value, Combine combine) {
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(0xffffffffu, value, distance));
  }
  return value;
}

__device__ inline float WarpSum(float value) {
  return WarpReduce(value, [](float a, float b) { return a + b; });
}

// The team of steps/team.h.
struct BlockTeam {
  __device__ int64_t first() const { return threadIdx.x; }
  __device__ int64_t stride() const { return kBlockSize; }
  __device__ void Sync() const { __syncthreads(); }
  __device__ double Sum(double value) const {
    return Reduce(value, [](double a, double b) { return a + b; });
  }
  __device__ double Max(double value) const {
    return Reduce(value, [](double a, double b) { return fmax(a, b); });
  }

 private:
  template <class Combine>
  __device__ static double Reduce(double value, Combine combine) {
    __shared__ double by_warp[kWarps];
    value = WarpReduce(value, combine);
    if (Lane() == 0) by_warp[Warp()] = value;
    __syncthreads();
    value = by_warp[0];
    for (int warp = 1; warp < kWarps; ++warp) value = combine(value, by_warp[warp]);
    // The next reduction overwrites the same slots.
    __syncthreads();
    return value;
  }
};

// The widest access that one thread can make.
constexpr size_t kVectorBytes = 16;

// Neighbouring columns, aligned so that they move in as few accesses as possible.
template <class T, int kCount>
struct alignas(sizeof(T) * kCount < kVectorBytes ? sizeof(T) * kCount : kVectorBytes) Pack {
  T items[kCount];

  __device__ static Pack Load(const T* source) { return *reinterpret_cast<const Pack*>(source); }
  __device__ float operator[](int i) const { return Widen(items[i]); }
  __device__ void Set(int i, float value) { Narrow(value, items[i]); }
};

// Held in pairs, or nvcc gives each value a register of its own.
template <>
struct alignas(kVectorBytes) Pack<Bfloat16, 8> {
  uint32_t pairs[4];

  __device__ static Pack Load(const Bfloat16* source) { return *reinterpret_cast<const Pack*>(source); }
  __device__ float operator[](int i) const {
    return Widen(Bfloat16{static_cast<uint16_t>(pairs[i / 2] >> (i % 2 * 16))});
  }

  // Expects a pack of zeros.
  __device__ void Set(int i, float value) {
    Bfloat16 narrowed;
    Narrow(value, narrowed);
    pairs[i / 2] |= static_cast<uint32_t>(narrowed.bits) << (i % 2 * 16);
  }
};

template <class T, int kCount>
__device__ void StorePack(T* target, const float (&values)[kCount]) {
  Pack<T, kCount> pack{};
  for (int i = 0; i < kCount; ++i) pack.Set(i, values[i]);
  if constexpr (sizeof pack == kVectorBytes) {
    // nvcc splits a plain assignment into four stores in the backward pass.
    uint4 words;
    memcpy(&words, &pack, sizeof words);
    __stwb(reinterpret_cast<uint4*>(target), words);
  } else {
    *reinterpret_cast<Pack<T, kCount>*>(target) = pack;
  }
}

}  // namespace surgkit::temp
