// Decodes forward from one keyframe to some wanted frames, and reports what it met, for the caller to judge.
#ifndef SURGKIT_VIDEO_PASS_H_
#define SURGKIT_VIDEO_PASS_H_

#include "decoder.h"
#include "disposable.h"

namespace surgkit::video {

struct PassPlan {
  // The keyframe's timestamp, and those to seek to in turn until one is early enough. With none, the file's start.
  double key = NAN;
  std::vector<double> seeks;
  // Ascending timestamps, or else numbers of frames from the file's start if `counts`.
  std::vector<double> wanted;
  bool counts = false;
  // Each packet is one whole frame, with that frame's timestamp. Those that no wanted frame needs are then left out.
  bool skips = false;
  int threads = 1;
};

// What happened on the way to one wanted frame.
struct PassReport {
  // The timestamps of the packets that were decoded.
  std::vector<double> sent;
  // For each frame that came out: its timestamp, whether it is a keyframe, and whether damage was met before it.
  std::vector<double> shown;
};

class Pass {
 public:
  // Borrows both.
  Pass(Demuxer& demuxer, Decoder& decoder, PassPlan plan);

  // Valid until the next call. Null if the frame did not come.
  const AVFrame* Next(PassReport& report);

 private:
  void Enter();
  bool SkipToKeyframe();
  OwnedPacket Supply(PassReport& report);
  void NoteDamage();

  Demuxer& demuxer_;
  Decoder& decoder_;
  const PassPlan plan_;
  DisposableTest disposable_;
  OwnedPacket first_;
  size_t taken_ = 0;
  size_t wanted_sent_ = 0;
  double frames_ = 0;
  int keyframes_ = 0;
  double first_key_ = NAN;
  bool has_orphans_ = false;
  bool is_excused_ = false;
  bool is_damaged_ = false;
};

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_PASS_H_
