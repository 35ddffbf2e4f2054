// libav's headers, an owner for each of its handles, and what differs between its releases from 4.4 on.
#ifndef SURGKIT_VIDEO_LIBAV_H_
#define SURGKIT_VIDEO_LIBAV_H_

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libavutil/stereo3d.h>
#include <libswscale/swscale.h>
}

#include <atomic>
#include <cmath>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>

#if LIBAVFORMAT_VERSION_INT < AV_VERSION_INT(58, 76, 0)
#error "Surgkit needs the libraries of FFmpeg 4.4 or later."
#endif

namespace surgkit::video {

template <typename T, void (*Free)(T**)>
struct FreeByAddress {
  void operator()(T* handle) const { Free(&handle); }
};
template <typename T, void (*Free)(T**)>
using Owned = std::unique_ptr<T, FreeByAddress<T, Free>>;

inline void FreeIo(AVIOContext** io) {
  // libav may have replaced the buffer that it was given.
  av_freep(&(*io)->buffer);
  avio_context_free(io);
}
inline void FreeSws(SwsContext** context) { sws_freeContext(*context); }

using OwnedCodec = Owned<AVCodecContext, avcodec_free_context>;
using OwnedFormat = Owned<AVFormatContext, avformat_close_input>;
using OwnedFrame = Owned<AVFrame, av_frame_free>;
using OwnedIo = Owned<AVIOContext, FreeIo>;
using OwnedPacket = Owned<AVPacket, av_packet_free>;
using OwnedSws = Owned<SwsContext, FreeSws>;

struct Options {
  Options() = default;
  Options(const Options&) = delete;
  Options& operator=(const Options&) = delete;
  ~Options() { av_dict_free(&entries); }
  AVDictionary* entries = nullptr;
};

// `reason` is one of those in packages/video/src/libav/protocol.ts.
struct Failure : std::runtime_error {
  Failure(const char* reason, const std::string& detail) : std::runtime_error(detail), reason(reason) {}
  const char* reason;
};

template <typename T>
T* Allocated(T* handle) {
  if (handle == nullptr) throw std::bad_alloc();
  return handle;
}

inline void Check(int status, const char* reason = "invalid") {
  if (status >= 0) return;
  char text[AV_ERROR_MAX_STRING_SIZE] = {};
  av_strerror(status, text, sizeof text);
  throw Failure(reason, text);
}

struct Size {
  int width = 0;
  int height = 0;
  bool operator==(const Size& other) const { return width == other.width && height == other.height; }
};

inline void CheckSize(Size size, int max_side) {
  if (size.width <= max_side && size.height <= max_side) return;
  throw Failure("large", std::to_string(size.width) + "x" + std::to_string(size.height));
}

// Set from another thread, to end the work in hand.
using StopFlag = std::atomic<bool>;

inline void CheckRunning(const StopFlag& stop) {
  if (stop) throw Failure("closed", "The reader was closed.");
}

// A timestamp as JavaScript holds it.
inline double Stamp(int64_t ticks) { return ticks == AV_NOPTS_VALUE ? NAN : static_cast<double>(ticks); }

#ifdef AV_FRAME_FLAG_KEY
inline bool IsKey(const AVFrame& frame) { return frame.flags & AV_FRAME_FLAG_KEY; }
inline bool IsInterlaced(const AVFrame& frame) { return frame.flags & AV_FRAME_FLAG_INTERLACED; }
inline bool IsTopFirst(const AVFrame& frame) { return frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST; }
#else
inline bool IsKey(const AVFrame& frame) { return frame.key_frame; }
inline bool IsInterlaced(const AVFrame& frame) { return frame.interlaced_frame; }
inline bool IsTopFirst(const AVFrame& frame) { return frame.top_field_first; }
#endif

#if LIBAVUTIL_VERSION_MAJOR >= 58
inline int64_t DurationOf(const AVFrame& frame) { return frame.duration; }
#else
inline int64_t DurationOf(const AVFrame& frame) { return frame.pkt_duration; }
#endif

#if LIBAVFORMAT_VERSION_MAJOR >= 59
inline int CountEntries(AVStream* stream) { return avformat_index_get_entries_count(stream); }
inline const AVIndexEntry& EntryAt(AVStream* stream, int i) { return *avformat_index_get_entry(stream, i); }
#else
inline int CountEntries(AVStream* stream) { return stream->nb_index_entries; }
inline const AVIndexEntry& EntryAt(AVStream* stream, int i) { return stream->index_entries[i]; }
#endif

// Null if the stream has none of this type.
inline const uint8_t* SideData(const AVStream& stream, AVPacketSideDataType type) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  const AVCodecParameters& codec = *stream.codecpar;
  const AVPacketSideData* found = av_packet_side_data_get(codec.coded_side_data, codec.nb_coded_side_data, type);
  return found ? found->data : nullptr;
#else
  return av_stream_get_side_data(&stream, type, nullptr);
#endif
}

inline bool HasContainerCrop([[maybe_unused]] const AVStream& stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 100)
  return SideData(stream, AV_PKT_DATA_FRAME_CROPPING) != nullptr;
#else
  return false;
#endif
}

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_LIBAV_H_
