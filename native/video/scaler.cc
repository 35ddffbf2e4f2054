#include "scaler.h"

#include <algorithm>

namespace surgkit::video {

Planes Planes::Of(const AVFrame& frame) {
  Planes planes{{}, {}, {frame.width, frame.height}, AVPixelFormat(frame.format), frame.colorspace, frame.color_range};
  std::copy_n(frame.data, 4, planes.data.begin());
  std::copy_n(frame.linesize, 4, planes.strides.begin());
  return planes;
}

Planes Planes::Of(const Picture& picture, AVPixelFormat format) {
  return {{picture.data}, {static_cast<int>(picture.stride)}, picture.size, format};
}

void Scaler::Prepare(const Planes& from, const Planes& to) {
  OwnedSws context(Allocated(sws_alloc_context()));
  const std::pair<const char*, int> options[] = {
      {"srcw", from.size.width},   {"srch", from.size.height},
      {"src_format", from.format}, {"src_range", from.range == AVCOL_RANGE_JPEG},
      {"dstw", to.size.width},     {"dsth", to.size.height},
      {"dst_format", to.format},   {"sws_flags", SWS_BICUBIC}};
  for (const auto& [name, value] : options) Check(av_opt_set_int(context.get(), name, value, 0));
  Check(sws_init_context(context.get(), nullptr, nullptr));

  int *from_table, *to_table;
  int from_full, to_full, brightness, contrast, saturation;
  if (sws_getColorspaceDetails(context.get(), &from_table, &from_full, &to_table, &to_full, &brightness, &contrast,
                               &saturation) >= 0) {
    if (from.range != AVCOL_RANGE_UNSPECIFIED) from_full = from.range == AVCOL_RANGE_JPEG;
    // This gives BT.601 for a matrix that it does not know.
    const int* table = sws_getCoefficients(to.matrix == AVCOL_SPC_UNSPECIFIED ? from.matrix : to.matrix);
    sws_setColorspaceDetails(context.get(), table, from_full, table, to_full, brightness, contrast, saturation);
  }
  context_ = std::move(context);
}

void Scaler::Scale(const Planes& from, const Planes& to) {
  const std::array<int, 10> settings = {from.size.width, from.size.height, from.format, from.matrix, from.range,
                                        to.size.width,   to.size.height,   to.format,   to.matrix,   to.range};
  if (!context_ || settings != settings_) Prepare(from, to);
  settings_ = settings;
  Check(sws_scale(context_.get(), from.data.data(), from.strides.data(), 0, from.size.height, to.data.data(),
                  to.strides.data()));
}

}  // namespace surgkit::video
