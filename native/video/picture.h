#ifndef SURGKIT_VIDEO_PICTURE_H_
#define SURGKIT_VIDEO_PICTURE_H_

#include <vector>

#include "libav.h"

namespace surgkit::video {

struct Rectangle {
  int x = 0;
  int y = 0;
  Size size;
};

// Borrowed rows of packed RGB, or of one plane.
struct Picture {
  uint8_t* data = nullptr;
  Size size;
  ptrdiff_t stride = 0;
  int pixel_bytes = 3;

  uint8_t* Row(int y) const { return data + y * stride; }
  Picture Within(const Rectangle& area) const {
    return {Row(area.y) + pixel_bytes * area.x, area.size, stride, pixel_bytes};
  }
};

// Memory for one picture at a time. Its rows are aligned and padded, since vector code runs past their ends.
class Canvas {
 public:
  Picture Resized(Size size, int pixel_bytes = 3) {
    constexpr int kAlignment = 64;
    const ptrdiff_t stride = FFALIGN((FFALIGN(size.width, kAlignment) + 1) * pixel_bytes, kAlignment);
    bytes_.resize(stride * size.height + 2 * kAlignment);
    return {bytes_.data() + -reinterpret_cast<uintptr_t>(bytes_.data()) % kAlignment, size, stride, pixel_bytes};
  }

 private:
  std::vector<uint8_t> bytes_;
};

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_PICTURE_H_
