// y = x W^T + b in float32, for processors with AVX2 and no AVX-512. The weights are read where they lie, so a mapped
// file is never copied: it is x that is packed. Each sum is taken in one order, whatever the threads and other tokens.
#ifndef SURGKIT_TORCH_GEMM_H_
#define SURGKIT_TORCH_GEMM_H_

#include <cstdint>

namespace surgkit::gemm {

// Tokens are packed in panels of this many.
constexpr int64_t kPanel = 16;
// A tile is at most this many tokens by this many outputs, so that it stays in the second-level cache.
constexpr int64_t kTileTokens = 14 * kPanel, kTileOutputs = 48;
// `inputs` and `outputs` must be multiples of this.
constexpr int64_t kLanes = 8;

// All are row-major. `packed` has room for `inputs` values of each token, rounded up to whole panels.
struct Product {
  int64_t tokens, inputs, outputs;
  const float *x, *weight, *bias;
  float *packed, *y;
  bool gelu_tanh;
};

void PackPanel(const Product& product, int64_t panel);

// Once its panels are packed. `first_token` starts a panel, and `first_output` is a multiple of `kTileOutputs`.
void MultiplyTile(const Product& product, int64_t first_token, int64_t tokens, int64_t first_output);

}  // namespace surgkit::gemm

#endif  // SURGKIT_TORCH_GEMM_H_
