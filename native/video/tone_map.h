// HDR (ITU-R BT.2100) as an ordinary BT.709 screen can show it. The curve is fixed, so no frame depends on another.
#ifndef SURGKIT_VIDEO_TONE_MAP_H_
#define SURGKIT_VIDEO_TONE_MAP_H_

#include "picture.h"

namespace surgkit::video {

enum class Transfer { kStandard, kPq, kHlg };

// `from` has 16 bits a sample. `is_wide` says that it has BT.2020's primaries.
void ToneMap(const Picture& from, const Picture& to, Transfer transfer, bool is_wide);

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_TONE_MAP_H_
