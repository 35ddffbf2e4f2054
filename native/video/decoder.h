// Turns one stream's packets into frames, and notes whether any was lost or patched up.
#ifndef SURGKIT_VIDEO_DECODER_H_
#define SURGKIT_VIDEO_DECODER_H_

#include <functional>

#include "demuxer.h"

namespace surgkit::video {

class Decoder {
 public:
  // Gives the next packet, or null for the decoder to hand over the frames that it still holds.
  using Supply = std::function<OwnedPacket()>;

  // Borrows `demuxer`. A `rough` decoder's pixels are not to be used.
  Decoder(Demuxer& demuxer, int threads, bool rough);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  // Valid until the next call, and null at the end.
  const AVFrame* Next(const Supply& supply);
  // Whether a packet has been refused, or pixels invented, since the last call.
  bool TakeDamage();
  // Forgets every frame, as a seek calls for.
  void Flush();
  int threads() const { return threads_; }

 private:
  Demuxer& demuxer_;
  const int threads_;
  OwnedCodec codec_;
  OwnedFrame frame_;
  bool has_failed_ = false;
  bool is_draining_ = false;
};

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_DECODER_H_
