// The packets of a file's first video stream.
#ifndef SURGKIT_VIDEO_DEMUXER_H_
#define SURGKIT_VIDEO_DEMUXER_H_

#include <optional>

#include "complaints.h"
#include "input.h"
#include "unpacker.h"

namespace surgkit::video {

struct Source {
  std::vector<Extent> extents;
  // Helps libav to tell the container. It is never opened.
  std::string name;
  // The demuxers that may be used, between commas.
  std::string containers;
  int max_side = 0;
  // Whether to split packed B-frames, and to leave out a last packet that is cut short.
  bool unpacks = false;
  bool drops_last = false;
};

class Demuxer {
 public:
  // Borrows `stop`. It must be made, used and destroyed on one thread, which has no other.
  Demuxer(Source source, const StopFlag& stop);

  // Null at the end.
  OwnedPacket Next();
  // Goes to a keyframe near this timestamp, usually the one before it. False if the container cannot.
  bool Seek(double stamp);
  // Opens the file afresh unless it is unread, since only that gives the first packets the same timestamps again.
  void Rewind();
  // When a packet is shown, or NaN.
  double StampOf(const AVPacket& packet) const;

  const Source& source() const { return source_; }
  const StopFlag& stop() const { return stop_; }
  AVFormatContext& format() const { return *format_; }
  AVStream& stream() const { return *format_->streams[index_]; }
  int video_streams() const { return video_streams_; }
  Complaints& complaints() { return complaints_; }

 private:
  void Open();
  void OpenContainer();
  void CheckLateStreams();
  void FindStreamInfo();
  void ChooseStream();
  void Restart();
  OwnedPacket ReadStored();
  OwnedPacket ReadWhole();

  const Source source_;
  const StopFlag& stop_;
  Complaints complaints_;
  std::optional<Input> input_;
  OwnedFormat format_;
  int index_ = 0;
  int video_streams_ = 0;
  bool reorders_ = false;
  bool is_unread_ = true;
  OwnedPacket held_;
  std::optional<Unpacker> unpacker_;
};

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_DEMUXER_H_
