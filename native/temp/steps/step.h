// The list of steps, so that each backend needs one way to run them all.
#pragma once

#include "steps/pyramid.h"
#include "steps/similarity.h"
#include "steps/top_k.h"

namespace surgkit::temp {

enum class Step : int32_t {
  kMeasureText,
  kAverageText,
  kScoreFrame,
  kCheckScores,
  kSelectFrames,
  kWeighTokens,
  kSeedScoreGradients,
  kDifferentiateWeights,
  kDifferentiateSelection,
  kDifferentiateSeparators,
  kSumQueryGradient,
  kDifferentiateText,
};

// How many independent teams a step has work for.
inline int64_t TeamCount(Step step, const Problem& p) {
  switch (step) {
    case Step::kMeasureText:
    case Step::kDifferentiateText:
      return p.text_tokens;
    case Step::kScoreFrame:
    case Step::kCheckScores:
    case Step::kSeedScoreGradients:
      return p.frames;
    case Step::kAverageText:
    case Step::kDifferentiateSeparators:
    case Step::kSumQueryGradient:
      return CeilDivide(p.width, kColumnsPerTeam);
    default:
      return 1;
  }
}

template <class Team>
SURGKIT_HOST_DEVICE void RunStep(Team team, Step step, const Problem& p, int64_t index) {
  switch (step) {
    case Step::kMeasureText:
      return MeasureText(team, p, index);
    case Step::kAverageText:
      // The check has the same teams, and a GPU would pay more for a launch of its own than for the work.
      if (p.grid_separator) CheckSeparators(team, p, index);
      return AverageText(team, p, index);
    case Step::kScoreFrame:
      return ScoreFrame(team, p, index);
    case Step::kCheckScores:
      return CheckScores(team, p, index);
    case Step::kSelectFrames:
      return SelectFrames(team, p);
    case Step::kWeighTokens:
      return WeighTokens(team, p);
    case Step::kSeedScoreGradients:
      return SeedScoreGradients(team, p, index);
    case Step::kDifferentiateWeights:
      return DifferentiateWeights(team, p);
    case Step::kDifferentiateSelection:
      return DifferentiateSelection(team, p);
    case Step::kDifferentiateSeparators:
      return DifferentiateSeparators(team, p, index);
    case Step::kSumQueryGradient:
      return SumQueryGradient(team, p, index);
    case Step::kDifferentiateText:
      return DifferentiateText(team, p, index);
  }
}

}  // namespace surgkit::temp
