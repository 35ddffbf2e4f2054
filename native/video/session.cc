#include "session.h"

namespace surgkit::video {
namespace {

std::string NameOr(const char* name) { return name ? name : ""; }

// NaN for a ratio that is not known.
double RatioOf(AVRational ratio) { return ratio.num && ratio.den ? av_q2d(ratio) : NAN; }

// Where the left eye's picture lies, if the frame holds both.
std::string LeftEyeOf(const uint8_t* side_data) {
  if (!side_data) return "";
  const auto& stereo = *reinterpret_cast<const AVStereo3D*>(side_data);
  const bool is_inverted = stereo.flags & AV_STEREO3D_FLAG_INVERT;
  if (stereo.type == AV_STEREO3D_SIDEBYSIDE) return is_inverted ? "right" : "left";
  if (stereo.type == AV_STEREO3D_TOPBOTTOM) return is_inverted ? "bottom" : "top";
  return "";
}

std::vector<double> MatrixOf(const AVStream& stream) {
  const auto* matrix = reinterpret_cast<const int32_t*>(SideData(stream, AV_PKT_DATA_DISPLAYMATRIX));
  return matrix ? std::vector<double>(matrix, matrix + 9) : std::vector<double>();
}

}  // namespace

Record Session::Describe() {
  AVFormatContext& format = demuxer_.format();
  AVStream& stream = demuxer_.stream();
  const AVCodecParameters& codec = *stream.codecpar;
  const AVDictionaryEntry* created = av_dict_get(format.metadata, "creation_time", nullptr, 0);
  return {
      {"container", NameOr(format.iformat->name)},
      {"codec", NameOr(avcodec_get_name(codec.codec_id))},
      {"width", 1.0 * codec.width},
      {"height", 1.0 * codec.height},
      {"videoStreams", 1.0 * demuxer_.video_streams()},
      {"timeBase", std::vector<double>{1.0 * stream.time_base.num, 1.0 * stream.time_base.den}},
      {"averageRate", RatioOf(stream.avg_frame_rate)},
      {"baseRate", RatioOf(stream.r_frame_rate)},
      {"streamStart", Stamp(stream.start_time) * av_q2d(stream.time_base)},
      {"fileStart", Stamp(format.start_time) / AV_TIME_BASE},
      {"duration", Stamp(format.duration) / AV_TIME_BASE},
      {"created", NameOr(created ? created->value : nullptr)},
      {"reorders", codec.video_delay > 0},
      {"hasFields", codec.field_order > AV_FIELD_PROGRESSIVE},
      {"pixelAspect", RatioOf(av_guess_sample_aspect_ratio(&format, &stream, nullptr))},
      {"pixelFormat", NameOr(av_get_pix_fmt_name(AVPixelFormat(codec.format)))},
      {"isFullRange", codec.color_range == AVCOL_RANGE_JPEG},
      {"colourMatrix",
       NameOr(codec.color_space == AVCOL_SPC_UNSPECIFIED ? "" : av_color_space_name(codec.color_space))},
      {"transfer", NameOr(av_color_transfer_name(codec.color_trc))},
      {"displayMatrix", MatrixOf(stream)},
      {"leftEye", LeftEyeOf(SideData(stream, AV_PKT_DATA_STEREO3D))},
      {"hasContainerCrop", HasContainerCrop(stream)},
  };
}

Record Session::ListPackets(int most, bool with_data) {
  constexpr size_t kBatchBytes = 2 << 20;
  std::vector<double> rows;
  std::vector<uint8_t> data;
  for (size_t bytes = 0; most > 0 && bytes < kBatchBytes; --most) {
    const OwnedPacket packet = demuxer_.Next();
    if (!packet) break;
    const double duration = packet->duration ? Stamp(packet->duration) : NAN;
    const double offset = packet->pos < 0 ? NAN : Stamp(packet->pos);
    rows.insert(rows.end(), {demuxer_.StampOf(*packet), Stamp(packet->dts), duration, offset, 1.0 * packet->size,
                             1.0 * packet->flags});
    if (with_data) data.insert(data.end(), packet->data, packet->data + packet->size);
    bytes += packet->size;
  }
  Record record{{"firstBreak", demuxer_.complaints().first_break}};
  record["rows"] = std::move(rows);
  record["data"] = std::move(data);
  return record;
}

Record Session::ListIndex() {
  AVStream* stream = &demuxer_.stream();
  std::vector<double> rows;
  rows.reserve(size_t{3} * CountEntries(stream));
  for (int i = 0; i < CountEntries(stream); ++i) {
    const AVIndexEntry& entry = EntryAt(stream, i);
    const int flags = (entry.flags & AVINDEX_KEYFRAME ? AV_PKT_FLAG_KEY : 0) |
                      (entry.flags & AVINDEX_DISCARD_FRAME ? AV_PKT_FLAG_DISCARD : 0);
    rows.insert(rows.end(), {Stamp(entry.timestamp), Stamp(entry.pos), 1.0 * flags});
  }
  Record record;
  record["rows"] = std::move(rows);
  return record;
}

Record Session::ListFrames(double packet_limit, int threads) {
  constexpr int kBatchFrames = 250;
  if (!lister_) {
    demuxer_.Rewind();
    lister_.emplace(demuxer_, threads, /*rough=*/true);
  }
  const auto supply = [&] { return listed_packets_++ < packet_limit ? demuxer_.Next() : nullptr; };
  std::vector<double> rows;
  std::string left_eye;
  for (int count = 0; count < kBatchFrames; ++count) {
    const AVFrame* frame = lister_->Next(supply);
    if (!frame) break;
    const double duration = DurationOf(*frame) ? Stamp(DurationOf(*frame)) : NAN;
    rows.insert(rows.end(), {Stamp(frame->pts), Stamp(frame->best_effort_timestamp), duration, 1.0 * IsKey(*frame),
                             1.0 * IsInterlaced(*frame), 1.0 * frame->width, 1.0 * frame->height});
    const AVFrameSideData* stereo = av_frame_get_side_data(frame, AV_FRAME_DATA_STEREO3D);
    if (stereo && left_eye.empty()) left_eye = LeftEyeOf(stereo->data);
  }
  return {{"rows", rows}, {"leftEye", left_eye}, {"hadErrors", demuxer_.complaints().any_error.load()}};
}

void Session::Begin(PassPlan plan) {
  pass_.reset();
  if (!decoder_ || decoder_->threads() != plan.threads) decoder_.emplace(demuxer_, plan.threads, /*rough=*/false);
  pass_.emplace(demuxer_, *decoder_, std::move(plan));
}

Record Session::ReadFrame(uint8_t* output, size_t bytes) {
  if (!pass_ || !renderer_ || bytes != renderer_->output_bytes()) {
    throw std::invalid_argument("A frame needs a pass, a rendering, and an array of that rendering's size.");
  }
  PassReport report;
  const AVFrame* frame = pass_->Next(report);
  if (frame && renderer_->Fits(*frame)) renderer_->Render(*frame, output);
  std::vector<double> shape;
  if (frame) shape = {1.0 * frame->width, 1.0 * frame->height, RatioOf(frame->sample_aspect_ratio)};
  return {{"sent", report.sent}, {"shown", report.shown}, {"shape", shape}};
}

}  // namespace surgkit::video
