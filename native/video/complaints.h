// libav mends some damage and carries on, and tells only its log callback. Nothing that it logs is kept or printed.
#ifndef SURGKIT_VIDEO_COMPLAINTS_H_
#define SURGKIT_VIDEO_COMPLAINTS_H_

#include "libav.h"

namespace surgkit::video {

// Hears the thread that makes it, and the threads of any decoder that has it as its `opaque`.
class Complaints {
 public:
  Complaints();
  Complaints(const Complaints&) = delete;
  Complaints& operator=(const Complaints&) = delete;
  ~Complaints();

  // The demuxer has passed over bytes, or run out of them, where `io` now stands.
  void NoteBreak();

  std::atomic<bool> any_error{false};
  std::atomic<bool> invented_pixels{false};
  // The offset of the earliest break, or NaN.
  double first_break = NAN;
  AVIOContext* io = nullptr;
};

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_COMPLAINTS_H_
