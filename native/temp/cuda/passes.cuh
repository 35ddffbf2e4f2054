// The four passes that move nearly all of the bytes. Each thread holds `kPack` neighbouring columns, so a warp reads
// 512 contiguous bytes at a time, or single elements where the width or an address does not allow that.
#pragma once

#include "cuda/block.cuh"
#include "layout.h"
#include "steps/step.h"

namespace surgkit::temp {

// The patches that a warp loads before it uses any, to keep enough requests in flight.
constexpr int kPatchesInFlight = 4;

// A block of a pass over the visual tensor owns one warp's worth of columns of one frame, and its warps take turns at
// the patches. So the query and the sums down the columns stay in registers, whatever the width.
template <int kPack>
struct FrameTile {
  static constexpr int kColumns = kWarpSize * kPack;

  int64_t frame;
  int64_t part;
  int64_t column;
  // Lanes past the width still take part in reductions, with zeros.
  bool active;

  __device__ explicit FrameTile(const Problem& p)
      : frame(blockIdx.x / static_cast<unsigned>(p.parts)),
        part(blockIdx.x % static_cast<unsigned>(p.parts)),
        column(part * kColumns + Lane() * kPack),
        active(column < p.width) {}

  template <class T>
  __device__ Pack<T, kPack> Load(const T* row, bool wanted = true) const {
    return active && wanted ? Pack<T, kPack>::Load(row + column) : Pack<T, kPack>{};
  }

  // Calls `body(i, values)` for each of this warp's patches, on all its lanes.
  template <class Element, class Body>
  __device__ void ForEachPatch(const Problem& p, Body body) const {
    const Element* patches = static_cast<const Element*>(p.visual) + frame * p.patches * p.width;
    for (int64_t first = Warp(); first < p.patches; first += kWarps * kPatchesInFlight) {
      Pack<Element, kPack> loaded[kPatchesInFlight];
#pragma unroll
      for (int turn = 0; turn < kPatchesInFlight; ++turn) {
        const int64_t i = first + turn * kWarps;
        if (i < p.patches) loaded[turn] = Load(patches + i * p.width);
      }
#pragma unroll
      for (int turn = 0; turn < kPatchesInFlight; ++turn) {
        const int64_t i = first + turn * kWarps;
        if (i < p.patches) body(i, loaded[turn]);
      }
    }
  }

  // Adds up the warps' sums, and writes them times `scale` to this frame's row of `by_frame`, [T, D].
  __device__ void StoreColumnSums(const Problem& p, const float (&sums)[kPack], float scale, float* by_frame) const {
    __shared__ float by_warp[kWarps][kColumns];
    for (int c = 0; c < kPack; ++c) by_warp[Warp()][Lane() * kPack + c] = sums[c];
    __syncthreads();
    const int64_t target = part * kColumns + threadIdx.x;
    if (threadIdx.x >= kColumns || target >= p.width) return;
    float total = 0;
    for (int warp = 0; warp < kWarps; ++warp) total += by_warp[warp][threadIdx.x];
    by_frame[frame * p.width + target] = total * scale;
  }

  static_assert(kColumns <= kBlockSize, "StoreColumnSums needs a thread for each column");
};

// One block for each frame and part.
template <class Element, int kPack>
__global__ void __launch_bounds__(kBlockSize) ScanVisualKernel(const Problem p) {
  const FrameTile<kPack> tile(p);
  const auto query = tile.Load(p.query);
  Moments* moments = p.moments + blockIdx.x * p.patches;
  float sums[kPack] = {};
  tile.template ForEachPatch<Element>(p, [&](int64_t i, const Pack<Element, kPack>& x) {
    float dot = 0;
    float squares = 0;
    for (int c = 0; c < kPack; ++c) {
      dot += x[c] * query[c];
      squares += x[c] * x[c];
      sums[c] += x[c];
    }
    const Moments reduced{WarpSum(dot), WarpSum(squares)};
    if (Lane() == 0) moments[i] = reduced;
  });
  tile.StoreColumnSums(p, sums, 1 / static_cast<float>(p.patches), p.frame_means);
}

// One block for each frame and part.
template <class Element, int kPack>
__global__ void __launch_bounds__(kBlockSize) DifferentiateVisualKernel(const Problem p) {
  const FrameTile<kPack> tile(p);
  const auto query = tile.Load(p.query);
  const auto temporal = TemporalTerm<Element>(p, tile.frame);
  const auto from_mean = tile.Load(temporal.gradient, temporal.gradient != nullptr);
  Element* gradients = static_cast<Element*>(p.grad.visual) + tile.frame * p.patches * p.width;
  float query_gradient[kPack] = {};
  tile.template ForEachPatch<Element>(p, [&](int64_t i, const Pack<Element, kPack>& x) {
    const CosineGradient along = DifferentiatePatchScore(p, tile.frame, i);
    const auto spatial = SpatialTerm<Element>(p, tile.frame, i);
    const auto from_token = tile.Load(spatial.gradient, spatial.gradient != nullptr);
    float gradient[kPack];
    for (int c = 0; c < kPack; ++c) {
      gradient[c] =
          along.other * query[c] + along.self * x[c] + spatial.weight * from_token[c] + temporal.weight * from_mean[c];
      query_gradient[c] += along.other * x[c];
    }
    if (tile.active) StorePack(gradients + i * p.width + tile.column, gradient);
  });
  tile.StoreColumnSums(p, query_gradient, 1, p.grad.query_by_frame);
}

// Calls `body(column, values)` for this thread's packs of the vector that a memory token was made from.
template <int kPack, class Element, class Body>
__device__ void ForEachSourcePack(const Problem& p, const TokenSource<Element>& source, Body body) {
  for (int64_t column = threadIdx.x * kPack; column < p.width; column += kBlockSize * kPack) {
    if (source.mean) {
      body(column, Pack<float, kPack>::Load(source.mean + column));
    } else {
      body(column, Pack<Element, kPack>::Load(source.elements + column));
    }
  }
}

// One block for each memory token.
template <class Element, int kPack>
__global__ void __launch_bounds__(kBlockSize) AssembleMemoryKernel(const Problem p) {
  const auto source = SourceOf<Element>(p, blockIdx.x);
  Element* token = static_cast<Element*>(p.memory) + blockIdx.x * p.width;
  ForEachSourcePack<kPack>(p, source, [&](int64_t column, const auto& values) {
    float weighted[kPack];
    for (int c = 0; c < kPack; ++c) weighted[c] = source.weight * values[c];
    StorePack(token + column, weighted);
  });
}

// One block for each memory token.
template <class Element, int kPack>
__global__ void __launch_bounds__(kBlockSize) ProjectMemoryGradientKernel(const Problem p) {
  const Element* token = static_cast<const Element*>(p.grad.memory) + blockIdx.x * p.width;
  float dot = 0;
  ForEachSourcePack<kPack>(p, SourceOf<Element>(p, blockIdx.x), [&](int64_t column, const auto& values) {
    const auto upstream = Pack<Element, kPack>::Load(token + column);
    for (int c = 0; c < kPack; ++c) dot += upstream[c] * values[c];
  });
  const double total = BlockTeam{}.Sum(dot);
  if (threadIdx.x == 0) p.grad.token_weights[blockIdx.x] = static_cast<float>(total);
}

}  // namespace surgkit::temp
