// DivX and Xvid put a B-frame in the packet of the frame before, and AVI stores no time at which to show either.
// This gives each picture a packet of its own, with that time.
#ifndef SURGKIT_VIDEO_UNPACKER_H_
#define SURGKIT_VIDEO_UNPACKER_H_

#include <deque>

#include "start_codes.h"

namespace surgkit::video {

class Unpacker {
 public:
  explicit Unpacker(const AVStream& stream);

  // Takes null at the end of the stream.
  void Push(OwnedPacket packet);
  // Null if it needs more packets first.
  OwnedPacket Pop();

 private:
  // Nothing, if there is none. It notes the headers that come before it.
  Bytes FindPicture(Bytes bytes);
  void Add(OwnedPacket picture);

  OwnedFilter filter_;
  std::deque<OwnedPacket> queue_;
  // The latest I- or P-frame. It is shown when the next one is decoded.
  AVPacket* waiting_ = nullptr;
  int64_t latest_dts_ = 0;
  int time_bits_ = 0;
};

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_UNPACKER_H_
