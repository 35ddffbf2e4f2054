// MPEG's codecs begin each unit of a packet with the bytes 0, 0, 1. The unit's first byte then says what it is.
#ifndef SURGKIT_VIDEO_START_CODES_H_
#define SURGKIT_VIDEO_START_CODES_H_

#include <string_view>
#include <vector>

#include "libav.h"

namespace surgkit::video {

using Bytes = std::string_view;

constexpr int kMpeg4Picture = 0xb6;
constexpr int kMpeg4Bidirectional = 2;

inline Bytes BytesOf(const uint8_t* data, int size) {
  return {reinterpret_cast<const char*>(data), static_cast<size_t>(size)};
}
inline Bytes BytesOf(const AVPacket& packet) { return BytesOf(packet.data, packet.size); }

// Zero past the end.
inline int ByteAt(Bytes bytes, size_t i) { return i < bytes.size() ? static_cast<uint8_t>(bytes[i]) : 0; }

inline std::vector<Bytes> SplitAtStartCodes(Bytes bytes) {
  constexpr Bytes kStartCode("\0\0\1", 3);
  std::vector<Bytes> units;
  for (size_t at = bytes.find(kStartCode); at != Bytes::npos;) {
    const size_t start = at + kStartCode.size();
    at = bytes.find(kStartCode, start);
    units.push_back(bytes.substr(start, at - start));
  }
  return units;
}

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_START_CODES_H_
