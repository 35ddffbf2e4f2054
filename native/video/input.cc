#include "input.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace surgkit::video {

Input::Input(const std::vector<Extent>& extents, const StopFlag& stop) : extents_(extents), stop_(stop) {
  constexpr int kBufferBytes = 1 << 15;
  for (const Extent& extent : extents) ends_.push_back(size() + extent.length);
  auto* buffer = Allocated(static_cast<uint8_t*>(av_malloc(kBufferBytes)));
  io_.reset(avio_alloc_context(buffer, kBufferBytes, 0, this, Read, nullptr, Seek));
  if (io_) return;
  av_free(buffer);
  throw std::bad_alloc();
}

Input::~Input() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Input::CheckReads() const {
  CheckRunning(stop_);
  Check(AVERROR(error_), "io");
}

bool Input::Open(const std::string& path) {
  if (descriptor_ >= 0 && *open_path_ == path) return true;
  if (descriptor_ >= 0) close(descriptor_);
  open_path_ = &path;
  // Without O_NONBLOCK, a pipe that has taken the file's place would be waited on for ever.
  descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  return descriptor_ >= 0;
}

int Input::Read(void* opaque, uint8_t* buffer, int length) {
  Input& self = *static_cast<Input*>(opaque);
  if (self.stop_) return AVERROR_EXIT;
  const auto end = std::upper_bound(self.ends_.begin(), self.ends_.end(), self.position_);
  if (end == self.ends_.end()) return AVERROR_EOF;
  const Extent& extent = self.extents_[end - self.ends_.begin()];
  const int64_t left = *end - self.position_;
  ssize_t count = -1;
  do {
    if (!self.Open(extent.path)) continue;
    count = pread(self.descriptor_, buffer, std::min<int64_t>(length, left), extent.start + extent.length - left);
  } while (count < 0 && errno == EINTR);
  if (count <= 0) return AVERROR(self.error_ = count < 0 ? errno : EIO);
  self.position_ += count;
  return static_cast<int>(count);
}

int64_t Input::Seek(void* opaque, int64_t offset, int whence) {
  Input& self = *static_cast<Input*>(opaque);
  if (whence & AVSEEK_SIZE) return self.size();
  // avio_seek turns every other kind into this one.
  if ((whence & ~AVSEEK_FORCE) != SEEK_SET || offset < 0) return AVERROR(EINVAL);
  return self.position_ = offset;
}

}  // namespace surgkit::video
