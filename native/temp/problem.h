// Everything that the stages of one call share. Equation numbers are those of SurgTEMP (Li et al., 2026).
//
// Axes: T frames, H rows and W columns of N = H W patches, D width, L text tokens, K selected frames, M memory tokens.
// Pointers are on the device that does the work. A `void*` holds float32 or bfloat16, as `bfloat16` says.
// A call leaves null whatever it does not need, and a stage leaves out the terms whose source is null.
#pragma once

#include <cfloat>
#include <cstdint>

#include "element.h"

namespace surgkit::temp {

enum class Choice : int32_t { kTop, kSpread, kGiven };
enum class Noise : int32_t { kNone, kStandardized, kPaper };

// The inputs that can hold a value that is not finite. Causes come before their effects.
enum Fault : int32_t { kBadText, kBadVisual, kBadSeparators, kBadScores, kBadGradient, kFaultCount };

struct Options {
  Choice choice = Choice::kTop;
  Noise noise = Noise::kNone;
  double temperature = 1;
  bool straight_through = false;
  // Whether the weights of equations 12 and 16 are scaled to a mean of 1.
  bool rescale = true;
};

// One patch's sums over one part of the width.
struct alignas(8) Moments {
  float dot_query;
  float squares;
};

struct Gradients {
  // Given by the caller.
  const void* memory;                  // [M, D]
  const float* upstream_patch_scores;  // [T, N]
  const float* upstream_frame_scores;  // [T]
  const float* probabilities;          // [T]

  float* token_weights;   // [M] each memory token's gradient, dotted with the vector that was weighted to make it
  float* gates;           // [T] with respect to a factor of 1 on each selected frame's patches
  float* patch_scores;    // [T, N] leaving out what arrives through the frame scores
  float* frame_scores;    // [T]
  float* query_by_frame;  // [T, D]
  float* query;           // [D]
  void* visual;           // [T, N, D]
  void* text;             // [L, D]
  void* grid_separator;   // [D]
  void* frame_separator;  // [D]
};

struct Problem {
  int64_t frames, rows, columns, patches, width, text_tokens, top_k;
  // How many parts the backend's scan splits the width into.
  int64_t parts;
  bool bfloat16;
  Options options;

  const void* visual;           // [T, N, D]
  const void* text;             // [L, D]
  const void* grid_separator;   // [D]
  const void* frame_separator;  // [D]
  const double* gumbel;         // [T]

  float* text_norms;     // [L]
  float* query;          // [D] the mean of the unit text vectors; zero without text
  Moments* moments;      // [T, parts, N]
  float* patch_norms;    // [T, N]
  float* patch_scores;   // [T, N] equation 8
  float* frame_scores;   // [T] equation 9
  float* frame_means;    // [T, D] equation 15
  double* logits;        // [T]
  float* probabilities;  // [T] equation 10
  int32_t* candidates;   // [K] the chosen frames, in any order
  int32_t* selected;     // [K] equation 11, in the order of the memory
  int32_t* ranks;        // [K] from 1
  int32_t* slots;        // [T] each frame's place in `selected`, or -1
  float* patch_weights;  // [K, N] equation 12
  float* frame_weights;  // [T] equation 16
  void* memory;          // [M, D] equation 19
  int32_t* faults;       // [kFaultCount] flags

  Gradients grad;
};

// Norms are floored here, so that a vector of zeros scores 0.
constexpr float kLeastNorm = 1e-12f;

SURGKIT_HOST_DEVICE inline float InverseNorm(float norm) { return 1 / (norm < kLeastNorm ? kLeastNorm : norm); }

SURGKIT_HOST_DEVICE inline int64_t CeilDivide(int64_t count, int64_t size) { return (count + size - 1) / size; }

// Records `fault` unless `value` is finite. A GPU cannot stop midway, so the caller reads the flags at the end.
SURGKIT_HOST_DEVICE inline bool CheckFinite(const Problem& p, Fault fault, double value) {
  if (value >= -FLT_MAX && value <= FLT_MAX) return true;
#ifdef __CUDA_ARCH__
  atomicExch(p.faults + fault, 1);
#else
  __atomic_store_n(p.faults + fault, 1, __ATOMIC_RELAXED);
#endif
  return false;
}

SURGKIT_HOST_DEVICE inline float LoadElement(const Problem& p, const void* values, int64_t index) {
  return p.bfloat16 ? Widen(static_cast<const Bfloat16*>(values)[index]) : static_cast<const float*>(values)[index];
}

SURGKIT_HOST_DEVICE inline void StoreElement(const Problem& p, void* values, int64_t index, float value) {
  if (p.bfloat16) {
    Narrow(value, static_cast<Bfloat16*>(values)[index]);
  } else {
    static_cast<float*>(values)[index] = value;
  }
}

}  // namespace surgkit::temp
