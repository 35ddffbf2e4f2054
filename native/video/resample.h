// Pillow's fixed-point resampling along one axis. The weights come from packages/video/src/image/resize.ts.
#ifndef SURGKIT_VIDEO_RESAMPLE_H_
#define SURGKIT_VIDEO_RESAMPLE_H_

#include "picture.h"

namespace surgkit::video {

// Output i mixes the inputs from `first[i]` on, by `weights[offsets[i]]` up to `weights[offsets[i + 1]]`.
struct Taps {
  bool is_across = false;
  std::vector<int32_t> first;
  std::vector<int32_t> offsets;
  std::vector<int32_t> weights;

  // The size that they make of `from`. Throws if they reach outside it.
  Size Apply(Size from) const;
};

// Both must lie in a `Canvas`, since up to 64 bytes past the end of each row are touched.
void Resample(const Picture& from, const Picture& to, const Taps& taps);

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_RESAMPLE_H_
