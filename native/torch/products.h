// Products of a matrix with one vector, which is all that decoding a token needs. Memory bounds them, not arithmetic.
#ifndef SURGKIT_TORCH_PRODUCTS_H_
#define SURGKIT_TORCH_PRODUCTS_H_

#include <cstdint>

namespace surgkit {

// Row-major, in float32 or bfloat16.
struct Matrix {
  const void* data;
  int64_t width;
  bool bfloat16;
};

// result[i] = row i . vector, for the rows from `begin` to `end`. A row's sum does not depend on the range.
void MultiplyRows(Matrix matrix, const float* vector, int64_t begin, int64_t end, float* result);

// The sum of the first `count` rows, each times its weight.
void AddRows(Matrix matrix, const float* weights, int64_t count, float* result);

}  // namespace surgkit

#endif  // SURGKIT_TORCH_PRODUCTS_H_
