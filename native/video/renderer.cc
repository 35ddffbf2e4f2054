#include "renderer.h"

#include <algorithm>
#include <cstring>

namespace surgkit::video {
namespace {

void CheckInside(const Rectangle& area, Size size) {
  const auto fits = [](int start, int length, int limit) {
    return start >= 0 && length >= 0 && length <= limit - start;
  };
  if (fits(area.x, area.size.width, size.width) && fits(area.y, area.size.height, size.height)) return;
  throw std::invalid_argument("A mask or crop reaches outside the picture.");
}

// Every other row from `first`, as far as whole rows of chroma go.
Planes FieldOf(Planes planes, int first) {
  for (int i = 0; i < av_pix_fmt_count_planes(planes.format); ++i) {
    planes.data[i] += first * planes.strides[i];
    planes.strides[i] *= 2;
  }
  const int chroma_shift = av_pix_fmt_desc_get(planes.format)->log2_chroma_h;
  planes.size.height = planes.size.height / 2 >> chroma_shift << chroma_shift;
  return planes;
}

// Fills in each row of `area` that is not among the field's, from the field's nearest rows within `area`.
void Interpolate(const Picture& picture, const Rectangle& area, int first, int field_rows) {
  const int top = area.y + ((area.y ^ first) & 1);
  const int bottom = std::min(area.y + area.size.height - 1, first + 2 * (field_rows - 1));
  const int last = bottom - ((bottom ^ first) & 1);
  const int bytes = 3 * area.size.width;
  const auto row = [&](int y) { return picture.Row(y) + 3 * area.x; };
  for (int y = area.y; y < area.y + area.size.height; ++y) {
    if (top > last) {
      std::memset(row(y), 0, bytes);
    } else if (y > last || (y ^ first) & 1) {
      const uint8_t *above = row(std::clamp(y - 1, top, last)), *below = row(std::clamp(y + 1, top, last));
      std::transform(above, above + bytes, below, row(y), [](int a, int b) { return (a + b + 1) >> 1; });
    }
  }
}

}  // namespace

Renderer::Renderer(Rendering rendering) : plan_(std::move(rendering)), size_(plan_.crop.size) {
  for (const Rectangle& mask : plan_.masks) CheckInside(mask, plan_.square);
  CheckInside(plan_.crop, plan_.square);
  if (plan_.square.height != plan_.stored.height) throw std::invalid_argument("Square pixels must keep the rows.");
  if (plan_.transpose) std::swap(size_.width, size_.height);
  for (const Taps& taps : plan_.resampling) size_ = taps.Apply(size_);
  if (!plan_.yuv) return;
  size_ = *plan_.yuv;
  yuv_.reset(Allocated(av_frame_alloc()));
  yuv_->width = size_.width;
  yuv_->height = size_.height;
  yuv_->format = AV_PIX_FMT_YUV420P;
  yuv_->colorspace = plan_.is_bt709 ? AVCOL_SPC_BT709 : AVCOL_SPC_BT470BG;
  Check(av_frame_get_buffer(yuv_.get(), 0));
}

size_t Renderer::output_bytes() const {
  return av_image_get_buffer_size(yuv_ ? AV_PIX_FMT_YUV420P : AV_PIX_FMT_RGB24, size_.width, size_.height, 1);
}

bool Renderer::CanStayYuv(const AVFrame& frame) const {
  const int* matrix = sws_getCoefficients(frame.colorspace);
  return yuv_ && plan_.resampling.empty() && !plan_.deinterlaces && plan_.transfer == Transfer::kStandard &&
         std::equal(matrix, matrix + 4, sws_getCoefficients(yuv_->colorspace));
}

// A trip through RGB would cost time, and clip what lies outside its gamut.
void Renderer::RenderAsYuv(const AVFrame& frame, uint8_t* output) {
  if (plan_.masks.empty() && plan_.crop.size == plan_.square && !is_turned())
    return WriteYuv(Planes::Of(frame), output);
  constexpr uint8_t kBlack[] = {16, 128, 128};
  Picture pictures[3];
  const auto together = [&] {
    Planes planes{{}, {}, pictures[0].size, AV_PIX_FMT_YUV444P, yuv_->colorspace};
    for (int i = 0; i < 3; ++i) {
      planes.data[i] = pictures[i].data;
      planes.strides[i] = static_cast<int>(pictures[i].stride);
    }
    return planes;
  };
  for (int i = 0; i < 3; ++i) pictures[i] = planes_[i].Resized(plan_.square, 1);
  to_planes_.Scale(Planes::Of(frame), together());
  for (int i = 0; i < 3; ++i) {
    PaintMasks(pictures[i], kBlack[i]);
    pictures[i] = Orient(pictures[i].Within(plan_.crop), shown_planes_[i]);
  }
  WriteYuv(together(), output);
}

void Renderer::Convert(Planes from, const Picture& to, bool is_wide) {
  if (plan_.transfer == Transfer::kStandard) return to_rgb_.Scale(from, Planes::Of(to));
  if (from.matrix == AVCOL_SPC_UNSPECIFIED) from.matrix = AVCOL_SPC_BT2020_NCL;
  const Picture deep = deep_.Resized(to.size, 6);
  to_rgb_.Scale(from, Planes::Of(deep, AV_PIX_FMT_RGB48));
  ToneMap(deep, to, plan_.transfer, is_wide);
}

void Renderer::PaintMasks(const Picture& picture, uint8_t black) const {
  for (const Rectangle& mask : plan_.masks) {
    for (int y = 0; y < mask.size.height; ++y)
      std::memset(picture.Within(mask).Row(y), black, picture.pixel_bytes * mask.size.width);
  }
}

// Deinterlacing keeps the earlier field. It looks at no other frame, since a neighbour may be excluded.
Picture Renderer::ConvertAndHide(const AVFrame& frame) {
  constexpr int kFewestRowsInFields = 8;
  const Picture whole = whole_.Resized(plan_.square);
  const bool is_wide = frame.color_primaries == AVCOL_PRI_BT2020 || frame.color_primaries == AVCOL_PRI_UNSPECIFIED;
  if (plan_.deinterlaces && IsInterlaced(frame) && frame.height >= kFewestRowsInFields) {
    const int first = IsTopFirst(frame) ? 0 : 1;
    const Planes field = FieldOf(Planes::Of(frame), first);
    Convert(field, {whole.Row(first), {whole.size.width, field.size.height}, 2 * whole.stride}, is_wide);
    PaintMasks(whole);
    Interpolate(whole, plan_.crop, first, field.size.height);
  } else {
    Convert(Planes::Of(frame), whole, is_wide);
  }
  PaintMasks(whole);
  return whole.Within(plan_.crop);
}

// It copies also a picture that is upright, which gives a cropped one the aligned rows that libswscale expects.
Picture Renderer::Orient(const Picture& from, Canvas& canvas) const {
  const int bytes = from.pixel_bytes;
  const Picture to = canvas.Resized(plan_.transpose ? Size{from.size.height, from.size.width} : from.size, bytes);
  const ptrdiff_t across = plan_.transpose ? from.stride : bytes, down = plan_.transpose ? bytes : from.stride;
  const auto [width, height] = to.size;
  for (int y = 0; y < height; ++y) {
    const uint8_t* line = from.data + (plan_.flip_y ? height - 1 - y : y) * down;
    uint8_t* row = to.Row(y);
    if (!plan_.transpose && !plan_.flip_x) {
      std::memcpy(row, line, bytes * width);
      continue;
    }
    for (int x = 0; x < width; ++x) {
      const uint8_t* pixel = line + (plan_.flip_x ? width - 1 - x : x) * across;
      for (int i = 0; i < bytes; ++i) *row++ = pixel[i];
    }
  }
  return to;
}

void Renderer::WriteYuv(const Planes& from, uint8_t* output) {
  to_yuv_.Scale(from, Planes::Of(*yuv_));
  Check(av_image_copy_to_buffer(output, static_cast<int>(output_bytes()), yuv_->data, yuv_->linesize,
                                AV_PIX_FMT_YUV420P, size_.width, size_.height, 1));
}

void Renderer::Render(const AVFrame& frame, uint8_t* output) {
  if (CanStayYuv(frame)) return RenderAsYuv(frame, output);
  Picture picture = ConvertAndHide(frame);
  if (is_turned() || yuv_) picture = Orient(picture, NextCanvas());
  for (const Taps& taps : plan_.resampling) {
    const Picture resampled = NextCanvas().Resized(taps.Apply(picture.size));
    Resample(picture, resampled, taps);
    picture = resampled;
  }
  if (yuv_) return WriteYuv(Planes::Of(picture), output);
  const int row_bytes = 3 * size_.width;
  av_image_copy_plane(output, row_bytes, picture.data, static_cast<int>(picture.stride), row_bytes, size_.height);
}

}  // namespace surgkit::video
