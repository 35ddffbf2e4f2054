// Attention in bfloat16 for one head, on AVX-512's dot products. Without AMX, libtorch widens each block to float32.
#ifndef SURGKIT_TORCH_FLASH_H_
#define SURGKIT_TORCH_FLASH_H_

#include <cstddef>
#include <cstdint>

namespace surgkit::flash {

// bfloat16 rows, each dense, that begin `stride` apart.
struct Rows {
  uint16_t* data;
  int64_t stride;
};

struct Head {
  int64_t queries, keys, width;
  // The last query sees every key.
  bool causal;
  Rows query, key, value, output;
  // For each query, the logarithm to base 2 of its softmax's denominator.
  float* log_totals;
};

struct Gradients {
  Rows output, query, key, value;
};

// For either pass. The scratch memory must be aligned to 64 bytes.
size_t ScratchBytes(int64_t queries, int64_t keys, int64_t width);

void Forward(const Head& head, void* scratch);
void Backward(const Head& head, const Gradients& gradients, void* scratch);

}  // namespace surgkit::flash

#endif  // SURGKIT_TORCH_FLASH_H_
