#include "decoder.h"

#include <utility>

namespace surgkit::video {

Decoder::Decoder(Demuxer& demuxer, int threads, bool rough)
    : demuxer_(demuxer), threads_(threads), frame_(Allocated(av_frame_alloc())) {
  const AVStream& stream = demuxer.stream();
  const AVCodec* kind = avcodec_find_decoder(stream.codecpar->codec_id);
  if (!kind) throw Failure("codec", avcodec_get_name(stream.codecpar->codec_id));
  codec_.reset(Allocated(avcodec_alloc_context3(kind)));
  Check(avcodec_parameters_to_context(codec_.get(), stream.codecpar));
  codec_->pkt_timebase = stream.time_base;
  codec_->opaque = &demuxer.complaints();
  codec_->max_pixels = int64_t{demuxer.source().max_side} * demuxer.source().max_side;
  codec_->thread_count = threads;
  // With slice threads, H.264's decoder does not look for missing macroblocks.
  codec_->thread_type = FF_THREAD_FRAME;
  if (rough) codec_->skip_loop_filter = AVDISCARD_ALL;
  Check(avcodec_open2(codec_.get(), kind, nullptr));
  // Probing has decoded the first frames, and its complaints are not about those that are read now.
  TakeDamage();
}

const AVFrame* Decoder::Next(const Supply& supply) {
  // A decoder reports one error for each frame that it loses. So many without a new packet mean that it is stuck.
  constexpr int kMostErrors = 256;
  for (int errors = 0; errors < kMostErrors;) {
    CheckRunning(demuxer_.stop());
    int status = avcodec_receive_frame(codec_.get(), frame_.get());
    if (status == AVERROR_EOF || (status == AVERROR(EAGAIN) && is_draining_)) return nullptr;
    if (status >= 0) {
      CheckSize({frame_->width, frame_->height}, demuxer_.source().max_side);
      return frame_.get();
    }
    if (status == AVERROR(EAGAIN)) {
      const OwnedPacket packet = supply();
      // An empty packet would end the stream.
      if (packet && packet->size == 0) continue;
      is_draining_ = !packet;
      status = avcodec_send_packet(codec_.get(), packet.get());
      errors = 0;
    }
    if (status >= 0) continue;
    CheckSize({codec_->width, codec_->height}, demuxer_.source().max_side);
    has_failed_ = true;
    ++errors;
  }
  return nullptr;
}

bool Decoder::TakeDamage() {
  const bool has_invented = demuxer_.complaints().invented_pixels.exchange(false);
  return std::exchange(has_failed_, false) || has_invented;
}

void Decoder::Flush() {
  avcodec_flush_buffers(codec_.get());
  is_draining_ = false;
  TakeDamage();
}

}  // namespace surgkit::video
