// Where each token sits in the memory pyramid (equations 14, 18 and 19):
// every row of every selected frame, each followed by the grid separator, then the T frame means with the frame
// separator between them.
#pragma once

#include "problem.h"

namespace surgkit::temp {

SURGKIT_HOST_DEVICE inline int64_t SpatialTokens(const Problem& p) { return p.top_k * p.rows * (p.columns + 1); }

SURGKIT_HOST_DEVICE inline int64_t MemoryTokens(const Problem& p) { return SpatialTokens(p) + 2 * p.frames - 1; }

// `index` counts through the selected patches, [K, N].
SURGKIT_HOST_DEVICE inline int64_t PatchToken(const Problem& p, int64_t index) { return index + index / p.columns; }

// `row` counts through the selected rows, [K, H].
SURGKIT_HOST_DEVICE inline int64_t GridSeparatorToken(const Problem& p, int64_t row) {
  return row * (p.columns + 1) + p.columns;
}

SURGKIT_HOST_DEVICE inline int64_t MeanToken(const Problem& p, int64_t frame) { return SpatialTokens(p) + 2 * frame; }

// The place in [T, N] of the selected patch at `index` in [K, N].
SURGKIT_HOST_DEVICE inline int64_t SourcePatch(const Problem& p, int64_t index) {
  return p.selected[index / p.patches] * p.patches + index % p.patches;
}

// A memory token is `weight` times one vector: `mean` if that is set, and otherwise `elements`.
template <class Element>
struct TokenSource {
  const Element* elements;
  const float* mean;
  float weight;
};

template <class Element>
SURGKIT_HOST_DEVICE TokenSource<Element> SourceOf(const Problem& p, int64_t token) {
  const int64_t temporal = token - SpatialTokens(p);
  if (temporal >= 0) {
    if (temporal % 2 == 1) return {static_cast<const Element*>(p.frame_separator), nullptr, 1};
    return {nullptr, p.frame_means + temporal / 2 * p.width, p.frame_weights[temporal / 2]};
  }
  const int64_t row = token / (p.columns + 1);
  if (token == GridSeparatorToken(p, row)) return {static_cast<const Element*>(p.grid_separator), nullptr, 1};
  const int64_t index = token - row;
  return {static_cast<const Element*>(p.visual) + SourcePatch(p, index) * p.width, nullptr, p.patch_weights[index]};
}

}  // namespace surgkit::temp
