// Finds the packets that no other frame is predicted from. A decoder's own `skip_frame` does not say what it skipped,
// and with it H.264's also passes in silence over a reference frame that is destroyed.
#ifndef SURGKIT_VIDEO_DISPOSABLE_H_
#define SURGKIT_VIDEO_DISPOSABLE_H_

#include "start_codes.h"

namespace surgkit::video {

class DisposableTest {
 public:
  explicit DisposableTest(const AVCodecParameters& codec);

  // False wherever there is doubt. It must be shown every packet, since one may hold new parameters.
  bool Passes(const AVPacket& packet);

 private:
  enum class Unit { kNeeded, kDisposablePicture, kHarmless };

  Unit Classify(Bytes unit);
  Unit ClassifyHevc(Bytes unit);

  AVCodecID codec_;
  // Of the length before each unit, or 0 where there are start codes.
  size_t length_bytes_ = 0;
  // HEVC's, or 0 if unknown.
  int temporal_layers_ = 0;
};

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_DISPOSABLE_H_
