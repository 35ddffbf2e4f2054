// The loops along the width, which each SIMD path supplies for both element types.
#pragma once

#include "problem.h"

namespace surgkit::temp {

// gradient = along_query query + along_self patch + spatial_weight spatial + temporal_weight temporal, and
// query_gradient += along_query patch.
template <class Element>
struct PatchGradient {
  const Element* patch;
  const float* query;
  const Element* spatial;
  const Element* temporal;
  float along_query, along_self, spatial_weight, temporal_weight;
  Element* gradient;
  float* query_gradient;
};

template <class Element>
struct RowKernels {
  // Writes the moments of each of `count` patches, and their mean.
  void (*scan)(const Element* patches, int64_t count, int64_t width, const float* query, Moments* moments, float* mean);
  void (*scale)(const Element* source, float weight, int64_t width, Element* target);
  void (*scale_floats)(const float* source, float weight, int64_t width, Element* target);
  float (*dot)(const Element* a, const Element* b, int64_t width);
  float (*dot_floats)(const Element* a, const float* b, int64_t width);
  void (*differentiate)(const PatchGradient<Element>& terms, int64_t width);
};

struct SimdPath {
  const char* name;
  RowKernels<float> float32;
  RowKernels<Bfloat16> bfloat16;
};

// Only those of the processor family being built for are defined.
extern const SimdPath kAvx512Path, kAvx2Path, kNeonPath, kPortablePath;

}  // namespace surgkit::temp
