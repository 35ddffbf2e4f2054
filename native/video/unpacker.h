// DivX and Xvid put a B-frame in the packet of the frame before, and AVI stores no time at which to show either.
// This gives each picture a packet of its own, with that time.
#ifndef SURGKIT_VIDEO_UNPACKER_H_
#define SURGKIT_VIDEO_UNPACKER_H_

#include <deque>

#include "start_codes.h"

namespace surgkit::video {

class Unpacker {
 public:
  explicit Unpacker(const AVCodecParameters& codec);

  // Takes null at the end of the stream.
  void Push(OwnedPacket packet);
  // Null if it needs more packets first.
  OwnedPacket Pop();

 private:
  // A picture with the headers before it, and its vop_coding_type.
  struct Coded {
    std::string bytes;
    int type;
  };

  std::vector<Coded> Split(Bytes bytes);
  void Add(OwnedPacket packet, int type);

  // Pictures that wait for a packet whose place they can take.
  std::deque<Coded> spare_;
  std::deque<OwnedPacket> queue_;
  // The latest I- or P-frame. It is shown when the next one is decoded.
  AVPacket* waiting_ = nullptr;
  int64_t latest_dts_ = 0;
  int time_bits_ = 0;
};

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_UNPACKER_H_
