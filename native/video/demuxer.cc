#include "demuxer.h"

#include <algorithm>
#include <utility>

namespace surgkit::video {
namespace {

int RefuseToOpen(AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) { return AVERROR(EPERM); }

int IsStopped(void* stop) { return *static_cast<const StopFlag*>(stop); }

// Cover art is stored as a video stream too.
bool IsVideo(const AVStream& stream) {
  return stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO && !(stream.disposition & AV_DISPOSITION_ATTACHED_PIC);
}

Size SizeOf(const AVStream& stream) { return {stream.codecpar->width, stream.codecpar->height}; }

}  // namespace

Demuxer::Demuxer(Source source, const StopFlag& stop) : source_(std::move(source)), stop_(stop) { Open(); }

void Demuxer::Open() {
  OpenContainer();
  if (format_->nb_streams == 0) {
    CheckLateStreams();
    OpenContainer();
  }
  FindStreamInfo();
  ChooseStream();
  Restart();
  is_unread_ = true;
}

void Demuxer::OpenContainer() {
  format_.reset();
  complaints_.io = nullptr;
  input_.emplace(source_.extents, stop_);
  complaints_.io = input_->io();

  decltype(format_->iformat) kind = nullptr;
  int status = av_probe_input_buffer2(input_->io(), &kind, source_.name.c_str(), nullptr, 0, 0);
  input_->CheckReads();
  Check(status);
  if (!av_match_list(kind->name, source_.containers.c_str(), ',')) throw Failure("kind", kind->name);

  Options options;
  Check(av_dict_set(&options.entries, "scan_all_pmts", "1", 0));
  // A demuxer that opens another does not always hand `io_open` on, but it does hand these on.
  Check(av_dict_set(&options.entries, "protocol_whitelist", "none", 0));
  Check(av_dict_set(&options.entries, "format_whitelist", source_.containers.c_str(), 0));
  AVFormatContext* format = Allocated(avformat_alloc_context());
  format->pb = input_->io();
  format->io_open = RefuseToOpen;
  format->interrupt_callback = {IsStopped, const_cast<StopFlag*>(&stop_)};
  // This frees the context if it fails.
  status = avformat_open_input(&format, "", kind, &options.entries);
  format_.reset(format);
  input_->CheckReads();
  Check(status);
}

// Probing decodes a few pictures, and takes no limit for streams that turn up only then, as in MPEG-PS and FLV.
// Their parsers tell the size without decoding.
void Demuxer::CheckLateStreams() {
  const OwnedPacket packet(Allocated(av_packet_alloc()));
  while (avio_tell(input_->io()) < format_->probesize && av_read_frame(format_.get(), packet.get()) >= 0) {
    const AVCodecParserContext* parser = av_stream_get_parser(format_->streams[packet->stream_index]);
    av_packet_unref(packet.get());
    CheckRunning(stop_);
    if (!parser || parser->width == 0) continue;
    return CheckSize({parser->width, parser->height}, source_.max_side);
  }
}

void Demuxer::FindStreamInfo() {
  const unsigned count = format_->nb_streams;
  AVStream** const first =
      std::find_if(format_->streams, format_->streams + count, [](auto* s) { return IsVideo(*s); });
  if (first != format_->streams + count) CheckSize(SizeOf(**first), source_.max_side);

  std::vector<Options> owners(count);
  std::vector<AVDictionary*> options;
  for (Options& own : owners) {
    Check(av_dict_set_int(&own.entries, "max_pixels", int64_t{source_.max_side} * source_.max_side, 0));
    options.push_back(own.entries);
  }
  const int status = avformat_find_stream_info(format_.get(), options.data());
  for (unsigned i = 0; i < count; ++i) owners[i].entries = options[i];
  input_->CheckReads();
  Check(status);
}

void Demuxer::ChooseStream() {
  video_streams_ = 0;
  for (unsigned i = 0; i < format_->nb_streams; ++i) {
    const bool is_first = IsVideo(*format_->streams[i]) && video_streams_++ == 0;
    if (is_first) index_ = static_cast<int>(i);
    format_->streams[i]->discard = is_first ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
  }
  if (video_streams_ == 0) throw Failure("stream", "");
  CheckSize(SizeOf(stream()), source_.max_side);
  const AVCodecID codec = stream().codecpar->codec_id;
  if (!avcodec_descriptor_get(codec)) throw Failure("codec", "");
  reorders_ = stream().codecpar->video_delay > 0;
  // The simple frame order of these lets libav work out the timestamps that AVI and MPEG-PS leave out.
  if (codec == AV_CODEC_ID_MPEG1VIDEO || codec == AV_CODEC_ID_MPEG2VIDEO || codec == AV_CODEC_ID_MPEG4) {
    format_->flags |= AVFMT_FLAG_GENPTS;
  }
}

void Demuxer::Restart() {
  held_.reset();
  if (source_.unpacks) unpacker_.emplace(*stream().codecpar);
}

void Demuxer::Rewind() {
  if (!is_unread_) Open();
}

bool Demuxer::Seek(double stamp) {
  if (!(std::abs(stamp) < 0x1p62)) return false;
  is_unread_ = false;
  Restart();
  const int status = av_seek_frame(format_.get(), index_, static_cast<int64_t>(stamp), AVSEEK_FLAG_BACKWARD);
  input_->CheckReads();
  return status >= 0;
}

double Demuxer::StampOf(const AVPacket& packet) const {
  return Stamp(packet.pts == AV_NOPTS_VALUE && !reorders_ ? packet.dts : packet.pts);
}

OwnedPacket Demuxer::ReadStored() {
  // Recorders append junk that demuxers stop at, but not this much.
  constexpr int64_t kLongestTrailer = 1 << 20;
  is_unread_ = false;
  OwnedPacket packet(Allocated(av_packet_alloc()));
  for (;; av_packet_unref(packet.get())) {
    const int status = av_read_frame(format_.get(), packet.get());
    input_->CheckReads();
    if (status >= 0 && packet->stream_index == index_) return packet;
    if (status >= 0 || (status == AVERROR(EAGAIN) && !avio_feof(input_->io()))) continue;
    if (status != AVERROR_EOF && input_->size() - avio_tell(input_->io()) > kLongestTrailer) complaints_.NoteBreak();
    return nullptr;
  }
}

OwnedPacket Demuxer::ReadWhole() {
  if (!source_.drops_last) return ReadStored();
  if (!held_) held_ = ReadStored();
  OwnedPacket packet = std::exchange(held_, ReadStored());
  return held_ ? std::move(packet) : nullptr;
}

OwnedPacket Demuxer::Next() {
  if (!unpacker_) return ReadWhole();
  for (bool has_ended = false;;) {
    OwnedPacket picture = unpacker_->Pop();
    if (picture || has_ended) return picture;
    OwnedPacket packet = ReadWhole();
    has_ended = !packet;
    unpacker_->Push(std::move(packet));
  }
}

}  // namespace surgkit::video
