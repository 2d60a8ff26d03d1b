#include "recorder/writer/early_names.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>

#include "recorder/writer/event_encoder.h"

namespace jfrw::internal {

void EarlyNames::NameRetainedStacks() {
  stacks_.TakeNew(unnamed_stacks_);
  std::erase_if(unnamed_stacks_, [&](uint64_t handle) {
    if (!stacks_.IsHeld(handle)) return false;
    chunks_.MakeRoomForConstants();
    stacks_.Read(handle, frames_);
    size_t depth = 0;
    while (depth < frames_.size() && constants_.Pin(frames_[depth])) ++depth;
    if (depth < frames_.size()) {
      stacks_.Cut(handle, depth);
      constants_.ForgetStack(handle);
    }
    named_stacks_.push_back(handle);
    return true;
  });
}

bool EarlyNames::PinAll(std::string_view frame_bytes) {
  for (size_t at = 0; at < frame_bytes.size(); at += sizeof(Frame)) {
    Frame frame;
    std::memcpy(&frame, frame_bytes.data() + at, sizeof frame);
    if (pinned_this_drain_.contains({frame.id, frame.detail})) continue;
    if (!constants_.Pin(frame)) return false;
    pinned_this_drain_.emplace(frame.id, frame.detail);
  }
  return true;
}

void EarlyNames::NameRecords(std::span<uint64_t> records) {
  while (!records.empty()) {
    uint64_t* const record = records.data();
    auto header = std::bit_cast<RecordHeader>(*record);
    records = records.subspan(header.words);
    if (header.stack == StackForm::kNone || header.repeat == 0) continue;
    const DeclaredEvent& event = chunks_.TypeAt(header.type);
    std::string_view frame_bytes;
    if (header.stack != StackForm::kHandle) {
      frame_bytes = FrameBytesOf(event, record);
    } else if (const uint64_t handle = record[header.words - 1];
               stacks_.Contains(handle)) {
      stacks_.Read(handle, frames_);
      frame_bytes = {reinterpret_cast<const char*>(frames_.data()),
                     frames_.size() * sizeof(Frame)};
    }
    chunks_.MakeRoomForConstants();
    if (PinAll(frame_bytes)) continue;
    lanes_.CountLost(event.gate, std::exchange(header.repeat, 0), header.words);
    *record = std::bit_cast<uint64_t>(header);
  }
}

void EarlyNames::AfterDrain() {
  for (const auto& [id, detail] : pinned_last_drain_)
    constants_.Unpin({id, detail});
  pinned_last_drain_ = std::exchange(pinned_this_drain_, {});

  const auto free_if_unused = [&](uint64_t handle) {
    if (!stacks_.FreeIfUnused(handle, frames_)) return false;
    constants_.ForgetStack(handle);
    return true;
  };
  std::erase_if(unnamed_stacks_, free_if_unused);
  std::erase_if(named_stacks_, [&](uint64_t handle) {
    if (!free_if_unused(handle)) return false;
    for (const Frame frame : frames_) {
      if (frame != kUnnamedFrames) constants_.Unpin(frame);
    }
    return true;
  });
}

}  // namespace jfrw::internal
