#include "unpacker.h"

#include <algorithm>

namespace surgkit::video {
namespace {

// Zeros follow the end.
class Bits {
 public:
  explicit Bits(Bytes unit) : unit_(unit) {}
  void Skip(int count) { position_ += count; }
  int Take(int count) {
    int value = 0;
    for (; count > 0; --count, ++position_)
      value = value << 1 | (ByteAt(unit_, position_ / 8) >> (7 - position_ % 8) & 1);
    return value;
  }

 private:
  Bytes unit_;
  size_t position_ = 8;
};

// The length of each picture's vop_time_increment, from a video object layer's header (ISO/IEC 14496-2, 6.2.3).
int ReadTimeBits(Bytes layer) {
  Bits bits(layer);
  bits.Skip(1 + 8);
  // Four optional parts: the layer's identifier, a pixel aspect, control parameters, and within those a buffer's.
  if (bits.Take(1)) bits.Skip(4 + 3);
  if (bits.Take(4) == 15) bits.Skip(8 + 8);
  if (bits.Take(1) && bits.Take(2 + 1 + 1) & 1) bits.Skip(79);
  bits.Skip(2 + 1);
  return av_log2(std::max(bits.Take(16), 1) - 1) + 1;
}

// One whose vop_coded is 0 only holds a place, and gives no frame (6.2.5).
bool IsCoded(Bytes picture, int time_bits) {
  Bits bits(picture);
  bits.Skip(2);
  while (bits.Take(1)) continue;
  bits.Skip(1 + time_bits + 1);
  return bits.Take(1);
}

}  // namespace

Unpacker::Unpacker(const AVCodecParameters& codec) { Split(BytesOf(codec.extradata, codec.extradata_size)); }

std::vector<Unpacker::Coded> Unpacker::Split(Bytes bytes) {
  std::vector<Coded> pictures;
  const char* start = bytes.data();
  for (const Bytes unit : SplitAtStartCodes(bytes)) {
    if (ByteAt(unit, 0) >> 4 == 2) time_bits_ = ReadTimeBits(unit);
    if (ByteAt(unit, 0) != kMpeg4Picture) continue;
    const char* end = unit.data() + unit.size();
    if (IsCoded(unit, time_bits_)) pictures.push_back({{start, end}, ByteAt(unit, 1) >> 6});
    start = end;
  }
  return pictures;
}

// libav's own filter for this takes any picture of under 20 bytes for a placeholder, and so loses frames.
void Unpacker::Push(OwnedPacket packet) {
  if (!packet) {
    if (waiting_) waiting_->pts = av_sat_add64(latest_dts_, 1);
    waiting_ = nullptr;
    return;
  }
  for (Coded& picture : Split(BytesOf(*packet))) {
    if (spare_.size() < 2) spare_.push_back(std::move(picture));
  }
  if (spare_.empty()) return;
  OwnedPacket own(Allocated(av_packet_alloc()));
  const Coded& picture = spare_.front();
  Check(av_new_packet(own.get(), static_cast<int>(picture.bytes.size())));
  Check(av_packet_copy_props(own.get(), packet.get()));
  std::copy(picture.bytes.begin(), picture.bytes.end(), own->data);
  Add(std::move(own), picture.type);
  spare_.pop_front();
}

void Unpacker::Add(OwnedPacket packet, int type) {
  // No encoder puts so many B-frames in a row, so such a file is not held in memory to find the end of them.
  constexpr size_t kLongestRun = 64;
  packet->flags = (packet->flags & ~AV_PKT_FLAG_KEY) | (type == 0 ? AV_PKT_FLAG_KEY : 0);
  packet->pts = type == kMpeg4Bidirectional ? packet->dts : AV_NOPTS_VALUE;
  latest_dts_ = packet->dts;
  if (type != kMpeg4Bidirectional) {
    if (waiting_) waiting_->pts = packet->dts;
    waiting_ = packet.get();
  } else if (queue_.size() > kLongestRun) {
    waiting_ = nullptr;
  }
  queue_.push_back(std::move(packet));
}

OwnedPacket Unpacker::Pop() {
  if (queue_.empty() || queue_.front().get() == waiting_) return nullptr;
  OwnedPacket packet = std::move(queue_.front());
  queue_.pop_front();
  return packet;
}

}  // namespace surgkit::video
