#include "complaints.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>

namespace surgkit::video {
namespace {

// Healthy files cause many other errors, above all just after a seek.
constexpr const char* kInventedPixels[] = {"concealing %d DC", "error while decoding MB", "error y=%d x=%d",
                                           "cu_qp_delta %d is outside", "CABAC_MAX_BIN"};
constexpr const char* kBreaks[] = {"partial file",    "File ended prematurely", "Packet corrupt",
                                   "Packet mismatch", "of an EBML number",      "exceeds containing master"};

thread_local Complaints* own = nullptr;

struct Listeners {
  std::mutex mutex;
  std::set<void*> all;
};

// Never destroyed, since threads may still log while the process exits.
Listeners& listeners() {
  static auto* const listeners = new Listeners;
  return *listeners;
}

template <size_t N>
bool IsAmong(const char* format, const char* const (&phrases)[N]) {
  return std::any_of(phrases, phrases + N, [&](const char* phrase) { return std::strstr(format, phrase); });
}

Complaints* ListenerTo(void* source) {
  if (own) return own;
  if (!source || *static_cast<const AVClass**>(source) != avcodec_get_class()) return nullptr;
  // Another library in this process may have decoders too.
  void* opaque = static_cast<AVCodecContext*>(source)->opaque;
  const std::lock_guard lock(listeners().mutex);
  return listeners().all.count(opaque) ? static_cast<Complaints*>(opaque) : nullptr;
}

void Hear(void* source, int tinted_level, const char* format, va_list) {
  const int level = tinted_level & 0xff;
  Complaints* complaints = level <= AV_LOG_INFO ? ListenerTo(source) : nullptr;
  if (!complaints) return;
  if (level == AV_LOG_ERROR) complaints->any_error = true;
  if (IsAmong(format, kInventedPixels)) complaints->invented_pixels = true;
  if (own && IsAmong(format, kBreaks)) own->NoteBreak();
}

}  // namespace

Complaints::Complaints() {
  const std::lock_guard lock(listeners().mutex);
  if (listeners().all.empty()) av_log_set_callback(Hear);
  listeners().all.insert(this);
  own = this;
}

Complaints::~Complaints() {
  const std::lock_guard lock(listeners().mutex);
  listeners().all.erase(this);
  own = nullptr;
}

void Complaints::NoteBreak() {
  if (io) first_break = std::fmin(first_break, static_cast<double>(avio_tell(io)));
}

}  // namespace surgkit::video
