#include "recorder/writer/early_names.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>

#include "recorder/writer/event_encoder.h"

namespace jfrw::internal {
namespace {

// Returns whether it replaced one.
bool Rename(const Constants::Aliases& aliases, std::span<Frame> frames) {
  bool renamed = false;
  for (Frame& frame : frames) {
    const auto alias = aliases.find({frame.id, frame.detail});
    if (alias == aliases.end()) continue;
    frame = alias->second;
    renamed = true;
  }
  return renamed;
}

}  // namespace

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
  for (size_t i = 0; i < frame_bytes.size() / sizeof(Frame); ++i) {
    const Frame frame = FrameAt(frame_bytes, i);
    if (pinned_this_drain_.contains({frame.id, frame.detail})) continue;
    if (!constants_.Pin(frame)) return false;
    pinned_this_drain_.emplace(frame.id, frame.detail);
  }
  return true;
}

std::optional<bool> EarlyNames::ReadRegistered(uint64_t handle) {
  const std::optional<std::string_view> bytes = registered_.Find(handle);
  if (!bytes) return std::nullopt;
  frames_.resize(bytes->size() / sizeof(Frame));
  std::memcpy(static_cast<void*>(frames_.data()), bytes->data(),
              bytes->size() - 1);
  return bytes->back() != 0;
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
               stacks_.Contains(handle) || ReadRegistered(handle).has_value()) {
      if (stacks_.Contains(handle)) stacks_.Read(handle, frames_);
      frame_bytes = {reinterpret_cast<const char*>(frames_.data()),
                     frames_.size() * sizeof(Frame)};
    }
    chunks_.MakeRoomForConstants();
    if (PinAll(frame_bytes)) continue;
    lanes_.CountLost(event.gate, std::exchange(header.repeat, 0), header.words);
    *record = std::bit_cast<uint64_t>(header);
  }
}

void EarlyNames::RenameInRecords(const Constants::Aliases& aliases,
                                 std::span<uint64_t> records) {
  while (!records.empty()) {
    auto header = std::bit_cast<RecordHeader>(records[0]);
    const std::span<uint64_t> record = records.first(header.words);
    records = records.subspan(header.words);
    if (header.stack == StackForm::kNone || header.repeat == 0) continue;
    const DeclaredEvent& event = chunks_.TypeAt(header.type);
    if (header.stack != StackForm::kHandle) {
      const size_t bytes = FrameBytesOf(event, record.data()).size();
      Rename(aliases, {reinterpret_cast<Frame*>(record.last(bytes / 8).data()),
                       bytes / sizeof(Frame)});
    } else if (const auto truncated = ReadRegistered(record.back());
               truncated && Rename(aliases, frames_)) {
      // A registered stack cannot change, so the event gets a retained one.
      record.back() = stacks_.Retain(frames_, *truncated).handle().value;
      if (record.back() != 0) continue;
      lanes_.CountLost(event.gate, std::exchange(header.repeat, 0),
                       header.words);
      record[0] = std::bit_cast<uint64_t>(header);
    }
  }
}

void EarlyNames::Retire(std::span<const uint64_t> ids) {
  const Constants::Aliases aliases = constants_.Retire(ids);
  if (aliases.empty()) return;
  for (const auto& [frame, alias] : aliases) {
    for (FrameSet* pinned : {&pinned_this_drain_, &pinned_last_drain_}) {
      if (pinned->erase(frame) != 0) pinned->emplace(alias.id, alias.detail);
    }
  }
  for (const std::vector<uint64_t>* handles :
       {&named_stacks_, &unnamed_stacks_}) {
    for (const uint64_t handle : *handles) {
      if (!stacks_.Contains(handle)) continue;  // It is still being filled.
      stacks_.Read(handle, frames_);
      if (Rename(aliases, frames_)) stacks_.Replace(handle, frames_);
    }
  }
  lanes_.VisitPending(
      [&](std::span<uint64_t> records) { RenameInRecords(aliases, records); });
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
