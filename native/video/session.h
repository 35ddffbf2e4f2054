// What JavaScript can ask of one open file. It lives on that file's thread.
#ifndef SURGKIT_VIDEO_SESSION_H_
#define SURGKIT_VIDEO_SESSION_H_

#include <map>
#include <variant>

#include "pass.h"
#include "renderer.h"

namespace surgkit::video {

// A result that can be made away from JavaScript's thread. packages/video/src/libav/protocol.ts describes each.
using Field = std::variant<bool, double, std::string, std::vector<double>, std::vector<uint8_t>>;
using Record = std::map<std::string, Field>;

class Session {
 public:
  Session(Source source, const StopFlag& stop) : demuxer_(std::move(source), stop) {}

  Record Describe();
  // The next packets: no more than `most`, and no more than a few megabytes.
  Record ListPackets(int most, bool with_data);
  Record ListIndex();
  Record Seek(double stamp) { return {{"found", demuxer_.Seek(stamp)}}; }
  // The next frames that the file's first `packet_limit` packets give.
  Record ListFrames(double packet_limit, int threads);

  void Prepare(Rendering rendering) { renderer_.emplace(std::move(rendering)); }
  void Begin(PassPlan plan);
  // Decodes to the pass's next wanted frame, and renders it if it has the expected size.
  Record ReadFrame(uint8_t* output, size_t bytes);

 private:
  Demuxer demuxer_;
  std::optional<Decoder> lister_;
  double listed_packets_ = 0;
  std::optional<Decoder> decoder_;
  std::optional<Pass> pass_;
  std::optional<Renderer> renderer_;
};

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_SESSION_H_
