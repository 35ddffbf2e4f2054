// Gumbel top-k, equations 10-11. Frames are ranked by logit, since a softmax keeps the order but can round to ties:
//
//   no noise       score
//   standardized   z(score) / temperature + g    z standardizes across the frames
//   paper          (score + g) / temperature
//
// The probabilities are the softmax of the logits. Only they have a gradient.
#pragma once

#include "steps/team.h"

namespace surgkit::temp {

// A score that is not finite is reported and counts as 0, so that the frames are still totally ordered.
SURGKIT_HOST_DEVICE inline double FiniteScore(const Problem& p, int64_t frame) {
  return CheckFinite(p, kBadScores, p.frame_scores[frame]) ? p.frame_scores[frame] : 0;
}

struct Standardizer {
  double mean;
  double inverse_deviation;

  SURGKIT_HOST_DEVICE double operator()(double score) const { return (score - mean) * inverse_deviation; }
};

template <class Team>
SURGKIT_HOST_DEVICE Standardizer StandardizeScores(Team team, const Problem& p) {
  constexpr double kAddedVariance = 1e-12;  // Equal scores would otherwise divide by zero.
  if (p.options.noise != Noise::kStandardized) return {0, 1};
  const double mean = SumOf(team, p.frames, [&](int64_t t) { return FiniteScore(p, t); }) / p.frames;
  const double squares = SumOf(team, p.frames, [&](int64_t t) {
    const double deviation = FiniteScore(p, t) - mean;
    return deviation * deviation;
  });
  return {mean, 1 / sqrt(squares / p.frames + kAddedVariance)};
}

template <class Team>
SURGKIT_HOST_DEVICE Standardizer ComputeLogits(Team team, const Problem& p) {
  const Standardizer standardize = StandardizeScores(team, p);
  ForEach(team, p.frames, [&](int64_t t) {
    double logit = FiniteScore(p, t);
    if (p.options.noise == Noise::kStandardized) logit = standardize(logit) / p.options.temperature + p.gumbel[t];
    if (p.options.noise == Noise::kPaper) logit = (logit + p.gumbel[t]) / p.options.temperature;
    p.logits[t] = logit;
  });
  team.Sync();
  if (p.probabilities) {
    const auto logit = [&](int64_t t) { return p.logits[t]; };
    Softmax(team, p.frames, logit, 1, p.probabilities);
  }
  return standardize;
}

// Ties go to the earlier frame.
SURGKIT_HOST_DEVICE inline bool Outranks(const Problem& p, int64_t a, int64_t b) {
  return p.logits[a] > p.logits[b] || (p.logits[a] == p.logits[b] && a < b);
}

template <class Team>
SURGKIT_HOST_DEVICE void ChooseTop(Team team, const Problem& p) {
  ForEach(team, p.frames, [&](int64_t t) {
    int64_t better = 0;
    for (int64_t other = 0; other < p.frames && better < p.top_k; ++other) better += Outranks(p, other, t);
    if (better < p.top_k) p.candidates[better] = static_cast<int32_t>(t);
  });
}

// The best frame of each of K equal spans.
template <class Team>
SURGKIT_HOST_DEVICE void ChooseSpread(Team team, const Problem& p) {
  ForEach(team, p.top_k, [&](int64_t span) {
    const int64_t end = (span + 1) * p.frames / p.top_k;
    int64_t best = span * p.frames / p.top_k;
    for (int64_t t = best + 1; t < end; ++t) best = Outranks(p, t, best) ? t : best;
    p.candidates[span] = static_cast<int32_t>(best);
  });
}

template <class Team>
SURGKIT_HOST_DEVICE void SelectFrames(Team team, const Problem& p) {
  ComputeLogits(team, p);
  if (p.options.choice == Choice::kTop) ChooseTop(team, p);
  if (p.options.choice == Choice::kSpread) ChooseSpread(team, p);
  team.Sync();
  ForEach(team, p.top_k, [&](int64_t candidate) {
    const int32_t frame = p.candidates[candidate];
    int32_t earlier = 0;
    int32_t better = 0;
    for (int64_t other = 0; other < p.top_k; ++other) {
      earlier += p.candidates[other] < frame;
      better += Outranks(p, p.candidates[other], frame);
    }
    p.selected[earlier] = frame;
    p.ranks[earlier] = better + 1;
  });
}

// Adds to the gradient of the frame scores what arrives through the probabilities.
template <class Team>
SURGKIT_HOST_DEVICE void DifferentiateSelection(Team team, const Problem& p) {
  const Standardizer standardize = ComputeLogits(team, p);
  const double weighted = SumOf(team, p.frames, [&](int64_t t) {
    CheckFinite(p, kBadGradient, p.grad.probabilities[t]);
    return static_cast<double>(p.probabilities[t]) * p.grad.probabilities[t];
  });
  // Rounded probabilities do not quite sum to 1, and dividing by a small deviation below would magnify the difference.
  const double expected = weighted / SumOf(team, p.frames, [&](int64_t t) { return p.probabilities[t]; });
  const double temperature = p.options.noise == Noise::kNone ? 1 : p.options.temperature;
  const auto scaled = [&](int64_t t) {
    return p.probabilities[t] * (p.grad.probabilities[t] - expected) / temperature;
  };
  // A softmax's gradient sums to zero, so standardizing needs no term for its mean, only this one for its deviation.
  double along_z = 0;
  if (p.options.noise == Noise::kStandardized) {
    along_z = SumOf(team, p.frames, [&](int64_t t) { return scaled(t) * standardize(p.frame_scores[t]); }) / p.frames;
  }
  ForEach(team, p.frames, [&](int64_t t) {
    const double gradient = (scaled(t) - along_z * standardize(p.frame_scores[t])) * standardize.inverse_deviation;
    p.grad.frame_scores[t] += static_cast<float>(gradient);
  });
}

}  // namespace surgkit::temp
