// The row kernels, written once over an instruction set `Isa`. That supplies the vector types `Floats` and `Words`,
// `MultiplyAdd`, and `LoadHalves` and `StoreHalves`, which move 16-bit values to and from the low half of each word.
//
// Every function here depends on `Isa`, which each path declares in an unnamed namespace. A shared inline function
// could be linked from the AVX-512 file into a path that runs on processors without it.
#pragma once

#include "cpu/rows.h"

namespace surgkit::temp {

template <class Isa>
class RowLoops {
 public:
  static constexpr SimdPath Path(const char* name) { return {name, Kernels<float>(), Kernels<Bfloat16>()}; }

 private:
  using Floats = typename Isa::Floats;
  using Words = typename Isa::Words;
  static constexpr int64_t kLanes = sizeof(Floats) / sizeof(float);

  template <class E>
  static constexpr RowKernels<E> Kernels() {
    return {Scan<E>, Scale<E, E>, Scale<float, E>, Dot<E, E>, Dot<E, float>, Differentiate<E>};
  }

  // A whole vector's columns of any row.
  struct Whole {
    int64_t column;

    Floats Load(const float* row) const {
      Floats values;
      memcpy(&values, row + column, sizeof values);
      return values;
    }
    Floats Load(const Bfloat16* row) const { return reinterpret_cast<Floats>(Isa::LoadHalves(row + column) << 16); }

    void Store(float* row, Floats values) const { memcpy(row + column, &values, sizeof values); }
    void Store(Bfloat16* row, Floats values) const {
      const auto bits = reinterpret_cast<Words>(values);
      Isa::StoreHalves(row + column, (bits + 0x7fff + ((bits >> 16) & 1)) >> 16);  // As `Narrow` rounds.
    }
  };

  // The last columns, padded with zeros.
  struct Tail {
    int64_t column;
    size_t count;

    template <class E>
    Floats Load(const E* row) const {
      E padded[kLanes] = {};
      memcpy(padded, row + column, count * sizeof(E));
      return Whole{0}.Load(padded);
    }

    template <class E>
    void Store(E* row, Floats values) const {
      E padded[kLanes];
      Whole{0}.Store(padded, values);
      memcpy(row + column, padded, count * sizeof(E));
    }
  };

  template <class Body>
  [[gnu::always_inline]] static void Across(int64_t width, Body body) {
    int64_t column = 0;
    for (; column + kLanes <= width; column += kLanes) body(Whole{column});
    if (column < width) body(Tail{column, static_cast<size_t>(width % kLanes)});
  }

  static Floats Broadcast(float value) { return value - Floats{}; }

  static float Total(Floats values) {
    float total = 0;
    for (int64_t lane = 0; lane < kLanes; ++lane) total += values[lane];
    return total;
  }

  // The processor's own prefetcher stops at every page. Asking past the end of a tensor is harmless.
  static void PrefetchAhead(const void* address) {
    constexpr uintptr_t kBytesAhead = 2048;
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(address) + kBytesAhead));
  }

  // Scans `kCount` patches that lie `spacing` apart. They share each load of the query and the sums.
  template <int kCount, class E>
  [[gnu::flatten]] static void ScanGroup(const E* patches, int64_t spacing, int64_t width, const float* query,
                                         Moments* moments, float* sums) {
    Floats dots[kCount] = {};
    Floats squares[kCount] = {};
    Across(width, [&](auto at) {
      const Floats direction = at.Load(query);
      Floats sum = at.Load(sums);
#pragma GCC unroll 8
      for (int i = 0; i < kCount; ++i) {
        const E* patch = patches + i * spacing * width;
        PrefetchAhead(patch + at.column);
        const Floats x = at.Load(patch);
        dots[i] = Isa::MultiplyAdd(x, direction, dots[i]);
        squares[i] = Isa::MultiplyAdd(x, x, squares[i]);
        sum += x;
      }
      at.Store(sums, sum);
    });
#pragma GCC unroll 8
    for (int i = 0; i < kCount; ++i) moments[i * spacing] = {Total(dots[i]), Total(squares[i])};
  }

  // Reads the quarters of the frame side by side: four long streams draw more from memory than one, or than short ones.
  template <class E>
  static void Scan(const E* patches, int64_t count, int64_t width, const float* query, Moments* moments, float* mean) {
    constexpr int kStreams = 4;
    const int64_t length = count / kStreams;
    memset(mean, 0, static_cast<size_t>(width) * sizeof(float));
    for (int64_t i = 0; i < length; ++i)
      ScanGroup<kStreams>(patches + i * width, length, width, query, moments + i, mean);
    for (int64_t i = length * kStreams; i < count; ++i)
      ScanGroup<1>(patches + i * width, 0, width, query, moments + i, mean);
    Scale(mean, 1 / static_cast<float>(count), width, mean);
  }

  template <class Source, class Target>
  [[gnu::flatten]] static void Scale(const Source* source, float weight, int64_t width, Target* target) {
    Across(width, [=](auto at) {
      PrefetchAhead(source + at.column);
      at.Store(target, at.Load(source) * weight);
    });
  }

  template <class A, class B>
  [[gnu::flatten]] static float Dot(const A* a, const B* b, int64_t width) {
    Floats sum{};
    Across(width, [&](auto at) { sum = Isa::MultiplyAdd(at.Load(a), at.Load(b), sum); });
    return Total(sum);
  }

  template <class E>
  [[gnu::flatten]] static void Differentiate(const PatchGradient<E>& terms, int64_t width) {
    Across(width, [t = terms](auto at) {
      PrefetchAhead(t.patch + at.column);
      const Floats x = at.Load(t.patch);
      Floats gradient = at.Load(t.query) * t.along_query;
      gradient = Isa::MultiplyAdd(x, Broadcast(t.along_self), gradient);
      gradient = Isa::MultiplyAdd(at.Load(t.spatial), Broadcast(t.spatial_weight), gradient);
      gradient = Isa::MultiplyAdd(at.Load(t.temporal), Broadcast(t.temporal_weight), gradient);
      at.Store(t.gradient, gradient);
      at.Store(t.query_gradient, Isa::MultiplyAdd(x, Broadcast(t.along_query), at.Load(t.query_gradient)));
    });
  }
};

}  // namespace surgkit::temp
