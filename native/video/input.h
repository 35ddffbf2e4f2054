// The only bytes that libav is given: ranges of named files, laid end to end.
#ifndef SURGKIT_VIDEO_INPUT_H_
#define SURGKIT_VIDEO_INPUT_H_

#include <vector>

#include "libav.h"

namespace surgkit::video {

struct Extent {
  std::string path;
  int64_t start = 0;
  int64_t length = 0;
};

class Input {
 public:
  // Borrows both arguments.
  Input(const std::vector<Extent>& extents, const StopFlag& stop);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input();

  AVIOContext* io() const { return io_.get(); }
  int64_t size() const { return ends_.empty() ? 0 : ends_.back(); }
  // libav takes a failed read for the end of the file. This throws if there has been one, or a stop.
  void CheckReads() const;

 private:
  static int Read(void* opaque, uint8_t* buffer, int length);
  static int64_t Seek(void* opaque, int64_t offset, int whence);
  bool Open(const std::string& path);

  const std::vector<Extent>& extents_;
  const StopFlag& stop_;
  std::vector<int64_t> ends_;
  int64_t position_ = 0;
  const std::string* open_path_ = nullptr;
  int descriptor_ = -1;
  int error_ = 0;
  OwnedIo io_;
};

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_INPUT_H_
