// Cosine similarity, equations 7-9. With q the mean of the unit text vectors, a patch's mean cosine with the text is
// x.q / |x| exactly, so the patch-by-token tensor is never made. Backward needs the patch scores and norms.
#pragma once

#include "steps/team.h"

namespace surgkit::temp {

template <class Team>
SURGKIT_HOST_DEVICE void MeasureText(Team team, const Problem& p, int64_t token) {
  const double squares = SumOf(team, p.width, [&](int64_t d) {
    const float value = LoadElement(p, p.text, token * p.width + d);
    return value * value;
  });
  if (team.first() != 0) return;
  CheckFinite(p, kBadText, squares);
  p.text_norms[token] = static_cast<float>(sqrt(squares));
}

template <class Team>
SURGKIT_HOST_DEVICE void AverageText(Team team, const Problem& p, int64_t tile) {
  ForEachColumn(team, p, tile, [&](int64_t d) {
    float sum = 0;
    for (int64_t token = 0; token < p.text_tokens; ++token) {
      sum += LoadElement(p, p.text, token * p.width + d) * InverseNorm(p.text_norms[token]);
    }
    p.query[d] = p.text ? sum / static_cast<float>(p.text_tokens) : 0;
  });
}

// Finishes what the scan began. Without text it only checks the frame.
template <class Team>
SURGKIT_HOST_DEVICE void ScoreFrame(Team team, const Problem& p, int64_t frame) {
  const double total = SumOf(team, p.patches, [&](int64_t i) {
    Moments whole{0, 0};
    for (int64_t part = 0; part < p.parts; ++part) {
      const Moments moments = p.moments[(frame * p.parts + part) * p.patches + i];
      whole.dot_query += moments.dot_query;
      whole.squares += moments.squares;
    }
    CheckFinite(p, kBadVisual, whole.squares);
    if (!p.text) return 0.0f;
    const int64_t patch = frame * p.patches + i;
    p.patch_norms[patch] = sqrtf(whole.squares);
    return p.patch_scores[patch] = whole.dot_query * InverseNorm(p.patch_norms[patch]);
  });
  if (p.text && team.first() == 0) p.frame_scores[frame] = static_cast<float>(total / p.patches);
}

// The gradient of g u.v / |v| with respect to v is `other` u + `self` v.
struct CosineGradient {
  float other;
  float self;
};

SURGKIT_HOST_DEVICE inline CosineGradient DifferentiateCosine(float g, float cosine, float norm) {
  const float inverse = InverseNorm(norm);
  // Below the floor the divisor is a constant.
  return {g * inverse, norm < kLeastNorm ? 0 : -g * cosine * inverse * inverse};
}

// For a patch, `other` also weighs the patch in the gradient of q.
SURGKIT_HOST_DEVICE inline CosineGradient DifferentiatePatchScore(const Problem& p, int64_t frame, int64_t i) {
  if (!p.text) return {0, 0};
  const int64_t patch = frame * p.patches + i;
  const float g = p.grad.patch_scores[patch] + p.grad.frame_scores[frame] / static_cast<float>(p.patches);
  return DifferentiateCosine(g, p.patch_scores[patch], p.patch_norms[patch]);
}

// Starts the gradients of the scores from the caller's, or from zero. Later steps add to them.
template <class Team>
SURGKIT_HOST_DEVICE void SeedScoreGradients(Team team, const Problem& p, int64_t frame) {
  const auto seed = [&](const float* upstream, float* gradient, int64_t index) {
    gradient[index] = upstream ? upstream[index] : 0;
    CheckFinite(p, kBadGradient, gradient[index]);
  };
  ForEach(team, p.patches,
          [&](int64_t i) { seed(p.grad.upstream_patch_scores, p.grad.patch_scores, frame * p.patches + i); });
  if (team.first() == 0) seed(p.grad.upstream_frame_scores, p.grad.frame_scores, frame);
}

template <class Team>
SURGKIT_HOST_DEVICE void SumQueryGradient(Team team, const Problem& p, int64_t tile) {
  ForEachColumn(team, p, tile, [&](int64_t d) {
    float sum = 0;
    for (int64_t frame = 0; frame < p.frames; ++frame) sum += p.grad.query_by_frame[frame * p.width + d];
    p.grad.query[d] = sum;
  });
}

template <class Team>
SURGKIT_HOST_DEVICE void DifferentiateText(Team team, const Problem& p, int64_t token) {
  const auto text = [&](int64_t d) { return LoadElement(p, p.text, token * p.width + d); };
  const float norm = p.text_norms[token];
  const double dot = SumOf(team, p.width, [&](int64_t d) { return text(d) * p.grad.query[d]; });
  const CosineGradient along =
      DifferentiateCosine(1 / static_cast<float>(p.text_tokens), static_cast<float>(dot * InverseNorm(norm)), norm);
  ForEach(team, p.width, [&](int64_t d) {
    StoreElement(p, p.grad.text, token * p.width + d, along.other * p.grad.query[d] + along.self * text(d));
  });
}

}  // namespace surgkit::temp
