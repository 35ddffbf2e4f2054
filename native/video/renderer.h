// Turns a decoded frame into the pixels that were asked for. Masks and the crop come before any step that mixes rows
// or shrinks, which would smear what they hide.
#ifndef SURGKIT_VIDEO_RENDERER_H_
#define SURGKIT_VIDEO_RENDERER_H_

#include <optional>

#include "resample.h"
#include "scaler.h"
#include "tone_map.h"

namespace surgkit::video {

// In the order in which they apply.
struct Rendering {
  // What the frames are expected to be, and the same with square pixels.
  Size stored;
  Size square;
  bool deinterlaces = false;
  Transfer transfer = Transfer::kStandard;
  std::vector<Rectangle> masks;
  Rectangle crop;
  bool transpose = false;
  bool flip_x = false;
  bool flip_y = false;
  std::vector<Taps> resampling;
  // The result is packed RGB, unless this asks for limited-range YUV 4:2:0 of some size, for an encoder.
  std::optional<Size> yuv;
  bool is_bt709 = false;
};

class Renderer {
 public:
  // Throws if a rectangle or a tap lies outside its picture.
  explicit Renderer(Rendering rendering);

  bool Fits(const AVFrame& frame) const { return Size{frame.width, frame.height} == plan_.stored; }
  size_t output_bytes() const;
  void Render(const AVFrame& frame, uint8_t* output);

 private:
  bool CanStayYuv(const AVFrame& frame) const;
  void RenderAsYuv(const AVFrame& frame, uint8_t* output);
  void Convert(Planes from, const Picture& to, bool is_wide);
  Picture ConvertAndHide(const AVFrame& frame);
  void PaintMasks(const Picture& picture, uint8_t black = 0) const;
  Picture Orient(const Picture& from, Canvas& canvas) const;
  bool is_turned() const { return plan_.transpose || plan_.flip_x || plan_.flip_y; }
  Canvas& NextCanvas() { return canvases_[turn_ ^= 1]; }
  void WriteYuv(const Planes& from, uint8_t* output);

  const Rendering plan_;
  Size size_;
  Scaler to_rgb_;
  Scaler to_planes_;
  Scaler to_yuv_;
  Canvas whole_;
  Canvas deep_;
  Canvas canvases_[2];
  int turn_ = 0;
  Canvas planes_[3];
  Canvas shown_planes_[3];
  OwnedFrame yuv_;
};

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_RENDERER_H_
