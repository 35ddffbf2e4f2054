#include "disposable.h"

namespace surgkit::video {
namespace {

// Nothing, if the lengths do not add up.
std::vector<Bytes> SplitByLength(Bytes bytes, size_t length_bytes) {
  std::vector<Bytes> units;
  while (!bytes.empty()) {
    size_t length = 0;
    for (size_t i = 0; i < length_bytes; ++i) length = length << 8 | ByteAt(bytes, i);
    if (length == 0 || length_bytes + length > bytes.size()) return {};
    units.push_back(bytes.substr(length_bytes, length));
    bytes.remove_prefix(length_bytes + length);
  }
  return units;
}

}  // namespace

DisposableTest::DisposableTest(const AVCodecParameters& codec) : codec_(codec.codec_id) {
  const Bytes setup = BytesOf(codec.extradata, codec.extradata_size);
  // The configuration records of ISO/IEC 14496-15 begin with their version.
  const bool is_record = ByteAt(setup, 0) == 1;
  if (is_record && codec_ == AV_CODEC_ID_H264) length_bytes_ = (ByteAt(setup, 4) & 3) + 1;
  if (is_record && codec_ == AV_CODEC_ID_HEVC) {
    length_bytes_ = (ByteAt(setup, 21) & 3) + 1;
    temporal_layers_ = ByteAt(setup, 21) >> 3 & 7;
  }
  if (is_record) return;
  for (const Bytes unit : SplitAtStartCodes(setup)) Classify(unit);
}

bool DisposableTest::Passes(const AVPacket& packet) {
  const Bytes bytes = BytesOf(packet);
  bool has_picture = false;
  bool is_needed =
      packet.flags & AV_PKT_FLAG_KEY || av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr);
  for (const Bytes unit : length_bytes_ ? SplitByLength(bytes, length_bytes_) : SplitAtStartCodes(bytes)) {
    const Unit kind = Classify(unit);
    has_picture |= kind == Unit::kDisposablePicture;
    is_needed |= kind == Unit::kNeeded;
  }
  return has_picture && !is_needed;
}

DisposableTest::Unit DisposableTest::Classify(Bytes unit) {
  const int first = ByteAt(unit, 0);
  switch (codec_) {
    case AV_CODEC_ID_H264:
      // A slice whose nal_ref_idc is 0; then SEI, a delimiter and filler.
      if (first == 1) return Unit::kDisposablePicture;
      return first == 6 || first == 9 || first == 12 ? Unit::kHarmless : Unit::kNeeded;
    case AV_CODEC_ID_HEVC:
      return ClassifyHevc(unit);
    case AV_CODEC_ID_MPEG1VIDEO:
    case AV_CODEC_ID_MPEG2VIDEO:
      // The header of a B-picture; then slices, user data and the picture coding extension.
      if (first == 0) return (ByteAt(unit, 2) >> 3 & 7) == 3 ? Unit::kDisposablePicture : Unit::kNeeded;
      return first <= 0xaf || first == 0xb2 || (first == 0xb5 && ByteAt(unit, 1) >> 4 == 8) ? Unit::kHarmless
                                                                                            : Unit::kNeeded;
    case AV_CODEC_ID_MPEG4:
      return first == kMpeg4Picture && ByteAt(unit, 1) >> 6 == kMpeg4Bidirectional ? Unit::kDisposablePicture
                                                                                   : Unit::kNeeded;
    default:
      return Unit::kNeeded;
  }
}

DisposableTest::Unit DisposableTest::ClassifyHevc(Bytes unit) {
  const int type = ByteAt(unit, 0) >> 1;
  if (type == 33) temporal_layers_ = (ByteAt(unit, 2) >> 1 & 7) + 1;
  // A delimiter, filler and SEI.
  if (type == 35 || (type >= 38 && type <= 40)) return Unit::kHarmless;
  // The even types are not referred to within their temporal layer, but may be from a higher one.
  const bool is_top_layer = temporal_layers_ > 0 && (ByteAt(unit, 1) & 7) == temporal_layers_;
  return type <= 8 && type % 2 == 0 && is_top_layer ? Unit::kDisposablePicture : Unit::kNeeded;
}

}  // namespace surgkit::video
