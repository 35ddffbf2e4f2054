// The small steps between the passes over the visual tensor are written once, for a team of threads that work in
// step: a block on a GPU, and a single thread on the CPU. They accumulate in double, which costs nothing at their size.
//
// A team has `first()` and `stride()` to share out a loop, `Sync()`, and the reductions `Sum()` and `Max()`, which
// every member must call and which give all of them the result.
#pragma once

#include <cmath>

#include "problem.h"

namespace surgkit::temp {

// A step that works down columns gives this many to each team.
constexpr int64_t kColumnsPerTeam = 256;

template <class Team, class Body>
SURGKIT_HOST_DEVICE void ForEach(Team team, int64_t count, Body body) {
  for (int64_t i = team.first(); i < count; i += team.stride()) body(i);
}

template <class Team, class Body>
SURGKIT_HOST_DEVICE void ForEachColumn(Team team, const Problem& p, int64_t tile, Body body) {
  const int64_t first = tile * kColumnsPerTeam;
  const int64_t count = p.width - first < kColumnsPerTeam ? p.width - first : kColumnsPerTeam;
  ForEach(team, count, [&](int64_t i) { body(first + i); });
}

template <class Team, class Term>
SURGKIT_HOST_DEVICE double SumOf(Team team, int64_t count, Term term) {
  double sum = 0;
  ForEach(team, count, [&](int64_t i) { sum += term(i); });
  return team.Sum(sum);
}

// Writes weights that add up to `total`.
template <class Team, class Logit>
SURGKIT_HOST_DEVICE void Softmax(Team team, int64_t count, Logit logit, double total, float* weights) {
  double largest = -DBL_MAX;
  // Not fmax, on which GCC 12 for AArch64 crashes while vectorizing this loop.
  ForEach(team, count, [&](int64_t i) { largest = logit(i) > largest ? logit(i) : largest; });
  largest = team.Max(largest);
  const double sum = SumOf(team, count, [&](int64_t i) {
    weights[i] = expf(static_cast<float>(logit(i) - largest));
    return weights[i];
  });
  const double scale = total / sum;
  ForEach(team, count, [&](int64_t i) { weights[i] = static_cast<float>(weights[i] * scale); });
}

}  // namespace surgkit::temp
