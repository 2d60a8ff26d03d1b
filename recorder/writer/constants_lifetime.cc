// How long the names of frames last: pinning and retiring them.

#include <cstddef>
#include <cstdint>
#include <span>

#include "recorder/writer/constants.h"

namespace jfrw::internal {
namespace {

constexpr size_t kPinStep = 16 << 10;

// The least detail that is not the runtime's. Aliases have the next.
constexpr uint64_t kReservedDetail = kUnnamedFrames.detail;

}  // namespace

// A pinned frame takes its bytes twice: in the tables, and in their copy. Pins
// must leave room for events however the budget shrinks, so beyond a part of
// what the tables always have, they are reserved.
size_t Constants::PinCapacity() const {
  return budget_.least_unreserved() / 4 + extra_pin_bytes_;
}

bool Constants::Pin(Frame frame) {
  const FrameKey key{frame.id, frame.detail};
  if (const auto pinned = pinned_.find(key); pinned != pinned_.end()) {
    ++pinned->second.count;
    return true;
  }
  if (pinned_bytes_ > PinCapacity()) {
    if (extra_pin_bytes_ > budget_.least_unreserved() ||
        !budget_.TryReserve(2 * kPinStep)) {
      return false;
    }
    extra_pin_bytes_ += kPinStep;
  }
  const auto known = locations_.find(key);
  const FrameInfo info =
      InfoOf(known != locations_.end() ? known->second : Locate(frame));
  constexpr size_t kOverhead = 160;
  const auto bytes =
      static_cast<uint32_t>(kOverhead + info.class_name.size() +
                            info.method.size() + info.descriptor.size());
  pinned_[key] = {.count = 1, .bytes = bytes};
  pinned_bytes_ += bytes;
  return true;
}

void Constants::Unpin(Frame frame) {
  const auto pinned = pinned_.find({frame.id, frame.detail});
  if (pinned == pinned_.end() || --pinned->second.count != 0) return;
  pinned_bytes_ -= pinned->second.bytes;
  pinned_.erase(pinned);
  if (pinned_.empty()) pinned_ = {};
  if (extra_pin_bytes_ != 0 && pinned_bytes_ + 2 * kPinStep < PinCapacity()) {
    extra_pin_bytes_ -= kPinStep;
    budget_.Release(2 * kPinStep);
  }
}

void Constants::SetLocation(FrameKey frame, ConstantId location) {
  locations_[frame] = location;
  IndexById(frame);
}

void Constants::IndexById(FrameKey frame) {
  if (details_ && frame.second < kReservedDetail)
    (*details_)[frame.first].push_back(frame.second);
}

Constants::Aliases Constants::Retire(std::span<const uint64_t> ids) {
  if (!details_) {
    details_.emplace();
    for (const auto& [frame, location] : locations_) IndexById(frame);
  }
  Aliases aliases;
  for (const uint64_t id : ids) {
    const auto details = details_->extract(id);
    if (!details) continue;
    stack_handles_.clear();
    last_frames_.clear();
    for (const uint64_t detail : details.mapped()) {
      const FrameKey frame{id, detail};
      const ConstantId location = locations_.extract(frame).mapped();
      const auto pins = pinned_.extract(frame);
      if (!pins) continue;
      const FrameKey alias{++last_alias_, kReservedDetail + 1};
      locations_[alias] = location;
      pinned_[alias] = pins.mapped();
      aliases[frame] = {alias.first, alias.second};
    }
  }
  return aliases;
}

}  // namespace jfrw::internal
