// score[p] = max over j of visual[p] . text[j], for visual [P, D] and text [L, D] in float32.
// The forward pass saves each patch's best word, which alone gets that patch's gradient.
// Each step computes one output element, so the same code runs on CPU threads and on a GPU.
#ifndef MAX_SIMILARITY_H_
#define MAX_SIMILARITY_H_

#include <surgkit/kernel.h>

#ifdef __CUDACC__
#define ANY_DEVICE __host__ __device__
#else
#define ANY_DEVICE
#endif

struct Operands {
  const float* visual;
  const float* text;
  int64_t patches, words, width;
};

struct Forward : Operands {
  float* scores;
  int32_t* best;

  ANY_DEVICE void operator()(int64_t patch) const {
    for (int32_t word = 0; word < words; ++word) {
      float dot = 0;
      for (int64_t d = 0; d < width; ++d) dot += visual[patch * width + d] * text[word * width + d];
      if (word == 0 || dot > scores[patch]) {
        scores[patch] = dot;
        best[patch] = word;
      }
    }
  }
};

// Rows 0 to P - 1 are those of the visual gradient, and the next L those of the text's.
struct Backward : Operands {
  const int32_t* best;
  const float* upstream;
  float* visual_gradient;
  float* text_gradient;

  ANY_DEVICE void operator()(int64_t element) const {
    const int64_t row = element / width, d = element % width;
    if (row < patches) {
      const bool valid = best[row] >= 0 && best[row] < words;
      visual_gradient[element] = valid ? upstream[row] * text[best[row] * width + d] : 0;
      return;
    }
    float sum = 0;
    for (int64_t patch = 0; patch < patches; ++patch) {
      if (best[patch] == row - patches) sum += upstream[patch] * visual[patch * width + d];
    }
    text_gradient[element - patches * width] = sum;
  }
};

// Enqueues `step` for each index below `count`. Returns CUDA's error message, or null.
template <typename Step>
const char* LaunchOnGpu(const SurgkitContext& context, int device, int64_t count, const Step& step);

#endif  // MAX_SIMILARITY_H_
