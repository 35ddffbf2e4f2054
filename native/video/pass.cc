#include "pass.h"

#include <algorithm>
#include <utility>

namespace surgkit::video {

Pass::Pass(Demuxer& demuxer, Decoder& decoder, PassPlan plan)
    : demuxer_(demuxer), decoder_(decoder), plan_(std::move(plan)), disposable_(*demuxer.stream().codecpar) {
  Enter();
  decoder_.Flush();
}

// Containers seek only roughly, and reading packets costs far less than decoding them.
void Pass::Enter() {
  for (const double stamp : plan_.seeks) {
    if (demuxer_.Seek(stamp) && SkipToKeyframe()) return;
  }
  demuxer_.Rewind();
  if (!plan_.seeks.empty()) SkipToKeyframe();
}

bool Pass::SkipToKeyframe() {
  while ((first_ = demuxer_.Next())) {
    const double stamp = demuxer_.StampOf(*first_);
    if (first_->flags & AV_PKT_FLAG_DISCARD) continue;
    // If it is too damaged to look like a keyframe, decoding will say so sooner than searching would.
    if (stamp == plan_.key) first_->flags |= AV_PKT_FLAG_KEY;
    if (first_->flags & AV_PKT_FLAG_KEY && stamp >= plan_.key) return stamp == plan_.key;
  }
  return false;
}

void Pass::NoteDamage() { is_damaged_ |= decoder_.TakeDamage() && !is_excused_; }

OwnedPacket Pass::Supply(PassReport& report) {
  NoteDamage();
  // Nothing is predicted from a later packet, so the decoder need not wait for one. But H.264's loses frames if it is
  // drained soon after meeting orphans.
  while (!plan_.skips || has_orphans_ || wanted_sent_ < plan_.wanted.size()) {
    OwnedPacket packet = first_ ? std::move(first_) : demuxer_.Next();
    if (!packet) break;
    const double stamp = demuxer_.StampOf(*packet);
    const bool is_shown = !(packet->flags & AV_PKT_FLAG_DISCARD);
    if (packet->flags & AV_PKT_FLAG_KEY && keyframes_++ == 0) first_key_ = stamp;
    // What is shown before the first keyframe lacks its references.
    const bool is_orphan = keyframes_ == 0 ? frames_ == 0 : keyframes_ == 1 && stamp < first_key_;
    has_orphans_ |= is_orphan;
    if (plan_.skips) {
      const bool is_wanted =
          is_shown && !std::isnan(stamp) && std::binary_search(plan_.wanted.begin(), plan_.wanted.end(), stamp);
      if (disposable_.Passes(*packet) && !is_wanted) continue;
      wanted_sent_ += is_wanted;
      if (is_shown) report.sent.push_back(stamp);
    }
    // With threads, no complaint names its packet.
    is_excused_ = is_orphan && decoder_.threads() == 1;
    return packet;
  }
  return nullptr;
}

const AVFrame* Pass::Next(PassReport& report) {
  const double wanted = plan_.wanted.at(taken_++);
  while (const AVFrame* frame = decoder_.Next([&] { return Supply(report); })) {
    NoteDamage();
    const double stamp = plan_.counts ? frames_ : Stamp(frame->best_effort_timestamp);
    ++frames_;
    const bool is_flagged = frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT;
    is_damaged_ |= is_flagged && (plan_.counts || !(stamp < plan_.key));
    report.shown.insert(report.shown.end(), {stamp, 1.0 * IsKey(*frame), 1.0 * std::exchange(is_damaged_, false)});
    if (stamp >= wanted) return stamp == wanted ? frame : nullptr;
  }
  return nullptr;
}

}  // namespace surgkit::video
