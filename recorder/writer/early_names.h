#ifndef JFRW_RECORDER_WRITER_EARLY_NAMES_H_
#define JFRW_RECORDER_WRITER_EARLY_NAMES_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "recorder/buffers/lanes.h"
#include "recorder/stack_store.h"
#include "recorder/writer/chunk_writer.h"
#include "recorder/writer/constants.h"

namespace jfrw::internal {

// Names frames ahead of the events that will be encoded with them, so that the
// resolver is never late: those of retained stacks, and those of events that
// wait for a stalled output. The writer only, between two records.
class EarlyNames {
 public:
  EarlyNames(Handles& handles, Constants& constants, ChunkWriter& chunks,
             Lanes& lanes)
      : stacks_(handles.retained),
        registered_(handles.stacks),
        constants_(constants),
        chunks_(chunks),
        lanes_(lanes) {}

  // Call it before each drain, which names the stacks that are no longer held.
  // A stack whose names do not fit is cut.
  void NameRetainedStacks();

  // For records that the present drain or the next will encode. An event whose
  // names do not fit is dropped, and counted as lost.
  void NameRecords(std::span<uint64_t> records);

  // Forgets the frames with these ids, once every event that has one is encoded
  // or has been through NameRecords(). Waiting events and retained stacks keep
  // their names.
  void Retire(std::span<const uint64_t> ids);

  // Frees the names and stacks that no event can need any more.
  void AfterDrain();

  // Their release wakes nobody, and only drains free them.
  bool HasRetainedStacks() const {
    return !named_stacks_.empty() || !unnamed_stacks_.empty();
  }

 private:
  using FrameSet = absl::flat_hash_set<std::pair<uint64_t, uint64_t>>;

  void RenameInRecords(const Constants::Aliases& aliases,
                       std::span<uint64_t> records);
  // Sets `frames_`, and returns whether it is truncated, if it is registered.
  std::optional<bool> ReadRegistered(uint64_t handle);
  bool PinAll(std::string_view frame_bytes);

  StackStore& stacks_;
  const HandleStore& registered_;
  Constants& constants_;
  ChunkWriter& chunks_;
  Lanes& lanes_;
  // Every stack in the store is in one of these, once TakeNew() has given it.
  std::vector<uint64_t> unnamed_stacks_;
  std::vector<uint64_t> named_stacks_;
  FrameSet pinned_this_drain_;
  FrameSet pinned_last_drain_;
  std::vector<Frame> frames_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_WRITER_EARLY_NAMES_H_
