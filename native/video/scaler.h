// libswscale, set up as ffmpeg's `scale` filter sets it up for bicubic scaling.
#ifndef SURGKIT_VIDEO_SCALER_H_
#define SURGKIT_VIDEO_SCALER_H_

#include <array>

#include "picture.h"

namespace surgkit::video {

// Borrowed pixels in any format.
struct Planes {
  static Planes Of(const AVFrame& frame);
  static Planes Of(const Picture& picture, AVPixelFormat format = AV_PIX_FMT_RGB24);

  std::array<uint8_t*, 4> data{};
  std::array<int, 4> strides{};
  Size size;
  AVPixelFormat format = AV_PIX_FMT_NONE;
  AVColorSpace matrix = AVCOL_SPC_UNSPECIFIED;
  AVColorRange range = AVCOL_RANGE_UNSPECIFIED;
};

class Scaler {
 public:
  // Two YUV pictures must have one matrix.
  void Scale(const Planes& from, const Planes& to);

 private:
  void Prepare(const Planes& from, const Planes& to);

  OwnedSws context_;
  std::array<int, 10> settings_{};
};

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_SCALER_H_
