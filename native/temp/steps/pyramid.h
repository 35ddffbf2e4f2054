// The pyramid's weights, equations 12 and 16: a softmax over all selected patches, and another over all frames.
// Backward needs the scores, the selection and the frame means.
#pragma once

#include "layout.h"
#include "steps/team.h"

namespace surgkit::temp {

SURGKIT_HOST_DEVICE inline double TotalWeight(const Problem& p, int64_t count) {
  return p.options.rescale ? static_cast<double>(count) : 1;
}

template <class Team>
SURGKIT_HOST_DEVICE void WeighTokens(Team team, const Problem& p) {
  const int64_t count = p.top_k * p.patches;
  // Gathered first, so that the softmax's passes are spared the index arithmetic.
  ForEach(team, count, [&](int64_t i) { p.patch_weights[i] = p.patch_scores[SourcePatch(p, i)]; });
  const auto patch_score = [&](int64_t i) { return p.patch_weights[i]; };
  const auto frame_score = [&](int64_t t) { return p.frame_scores[t]; };
  Softmax(team, count, patch_score, TotalWeight(p, count), p.patch_weights);
  Softmax(team, p.frames, frame_score, TotalWeight(p, p.frames), p.frame_weights);
}

// For scores that the caller computed.
template <class Team>
SURGKIT_HOST_DEVICE void CheckScores(Team team, const Problem& p, int64_t frame) {
  ForEach(team, p.patches, [&](int64_t i) { CheckFinite(p, kBadScores, p.patch_scores[frame * p.patches + i]); });
  CheckFinite(p, kBadScores, p.frame_scores[frame]);
}

template <class Team>
SURGKIT_HOST_DEVICE void CheckSeparators(Team team, const Problem& p, int64_t tile) {
  ForEachColumn(team, p, tile, [&](int64_t d) {
    CheckFinite(p, kBadSeparators, LoadElement(p, p.grid_separator, d));
    CheckFinite(p, kBadSeparators, LoadElement(p, p.frame_separator, d));
  });
}

// Takes the gradients of the weights back through both softmaxes, and adds them to those of the scores.
template <class Team>
SURGKIT_HOST_DEVICE void DifferentiateWeights(Team team, const Problem& p) {
  const int64_t count = p.top_k * p.patches;
  const auto by_patch = [&](int64_t i) -> double { return p.grad.token_weights[PatchToken(p, i)]; };
  const auto by_frame = [&](int64_t t) -> double { return p.grad.token_weights[MeanToken(p, t)]; };
  ForEach(team, p.frames, [&](int64_t t) {
    p.slots[t] = -1;
    p.grad.gates[t] = 0;
  });
  team.Sync();

  double patch_sum = 0;
  for (int64_t slot = 0; slot < p.top_k; ++slot) {
    const int64_t first = slot * p.patches;
    const double gate =
        SumOf(team, p.patches, [&](int64_t i) { return p.patch_weights[first + i] * by_patch(first + i); });
    patch_sum += gate;
    if (team.first() != 0) continue;
    p.slots[p.selected[slot]] = static_cast<int32_t>(slot);
    p.grad.gates[p.selected[slot]] = static_cast<float>(gate);
  }
  const double frame_sum = SumOf(team, p.frames, [&](int64_t t) { return p.frame_weights[t] * by_frame(t); });
  CheckFinite(p, kBadGradient, patch_sum);
  CheckFinite(p, kBadGradient, frame_sum);

  const double patch_mean = patch_sum / TotalWeight(p, count);
  const double frame_mean = frame_sum / TotalWeight(p, p.frames);
  ForEach(team, count, [&](int64_t i) {
    p.grad.patch_scores[SourcePatch(p, i)] += static_cast<float>(p.patch_weights[i] * (by_patch(i) - patch_mean));
  });
  ForEach(team, p.frames, [&](int64_t t) {
    p.grad.frame_scores[t] += static_cast<float>(p.frame_weights[t] * (by_frame(t) - frame_mean));
  });
}

template <class Team>
SURGKIT_HOST_DEVICE void DifferentiateSeparators(Team team, const Problem& p, int64_t tile) {
  ForEachColumn(team, p, tile, [&](int64_t d) {
    const auto upstream = [&](int64_t token) { return LoadElement(p, p.grad.memory, token * p.width + d); };
    float grid = 0;
    float frame = 0;
    for (int64_t row = 0; row < p.top_k * p.rows; ++row) grid += upstream(GridSeparatorToken(p, row));
    for (int64_t t = 1; t < p.frames; ++t) frame += upstream(MeanToken(p, t) - 1);
    CheckFinite(p, kBadGradient, grid);
    CheckFinite(p, kBadGradient, frame);
    StoreElement(p, p.grad.grid_separator, d, grid);
    StoreElement(p, p.grad.frame_separator, d, frame);
  });
}

// A patch's gradient holds `weight` times that of a memory token. `gradient` is null where it made no such token.
template <class Element>
struct TokenTerm {
  const Element* gradient;
  float weight;
};

// From the token that holds the patch itself (equation 13).
template <class Element>
SURGKIT_HOST_DEVICE TokenTerm<Element> SpatialTerm(const Problem& p, int64_t frame, int64_t i) {
  if (!p.grad.memory || p.slots[frame] < 0) return {nullptr, 0};
  const int64_t index = p.slots[frame] * p.patches + i;
  return {static_cast<const Element*>(p.grad.memory) + PatchToken(p, index) * p.width, p.patch_weights[index]};
}

// From the token that holds its frame's mean (equations 15 and 17).
template <class Element>
SURGKIT_HOST_DEVICE TokenTerm<Element> TemporalTerm(const Problem& p, int64_t frame) {
  if (!p.grad.memory) return {nullptr, 0};
  const float weight = p.frame_weights[frame] / static_cast<float>(p.patches);
  return {static_cast<const Element*>(p.grad.memory) + MeanToken(p, frame) * p.width, weight};
}

}  // namespace surgkit::temp
