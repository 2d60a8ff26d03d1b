#ifndef JFRW_RECORDER_WRITER_CHUNK_WRITER_H_
#define JFRW_RECORDER_WRITER_CHUNK_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/wakeup.h"
#include "jfr_format/chunk.h"
#include "jfr_format/metadata.h"
#include "recorder/buffers/block_pool.h"
#include "recorder/catalog.h"
#include "recorder/periodic_hooks.h"
#include "recorder/writer/constants.h"
#include "recorder/writer/event_encoder.h"
#include "recorder/writer/own_events.h"
#include "recorder/writer/timeline.h"

namespace jfrw::internal {

// Encodes records into segments, and decides by size where segments and chunks
// end. A chunk opens with its first event, so an idle recording writes nothing.
// The writer only.
class ChunkWriter {
 public:
  struct Limits {
    size_t segment_bytes;
    size_t chunk_bytes;
    size_t callback_bytes;  // Of the records from a chunk's start, or its end.
    size_t separate_bytes;  // Of the records in a SeparateChunk().
  };
  // Takes a segment and the number of committed events in it.
  using Emit = std::function<void(format::Segment, uint64_t events)>;

  struct Parts {
    Catalog& catalog;
    ValueEncoder& values;
    OwnEvents& own;
    PeriodicHooks& periodic;
    Lanes& lanes;
    Timeline& timeline;
  };

  ChunkWriter(const Parts& parts, Limits limits, Emit emit);

  // The recording's first segment, which has no events. Call this first.
  format::Segment Opening();

  // Takes records off the front of `run`, up to one that ends a segment.
  // Returns whether one did.
  bool Add(RecordRun& run);

  // Clears the tables if they are full, which ends an open chunk.
  void MakeRoomForConstants();

  const DeclaredEvent& TypeAt(size_t index);

  enum class End : uint8_t { kSegment, kChunk, kRecording };
  // Emits a segment if there is new data or the recording ends, and returns
  // whether it did.
  bool Flush(End end);

  // Ends a chunk even if it has no events, so that callbacks add theirs.
  void EndChunkForDump();

  // Ends the open chunk, and returns a whole one with what `commit` commits.
  // The output never sees it.
  std::string SeparateChunk(absl::FunctionRef<void()> commit);

  // Makes the next segment the first of a chunk.
  void EndChunk();
  void ReportOutputLoss(std::string_view reason, uint64_t events);

  // When the open chunk got its first event, if it has one.
  std::optional<SteadyClock::time_point> first_event() const {
    return first_event_;
  }
  // Whether an event with frames was added since the last call.
  bool TakeSawFrames() { return std::exchange(saw_frames_, false); }

 private:
  void OpenChunk();
  void CloseChunk();
  void Start();
  // Tells the resolver of the frames in `records` that have no names yet.
  // Returns the first record that it has left out.
  const uint64_t* Announce(std::span<const uint64_t> records);
  void AddOwn(std::span<const uint64_t> records);
  // Runs periodic callbacks, and puts what they commit in the open chunk.
  void AddFromCallbacks(absl::FunctionRef<void()> call);
  void AddCaptured(std::span<const uint64_t> records);
  size_t PendingBytes() const {
    return bytes_.size() + constants_.checkpoint().size();
  }
  // Returns whether it ended a segment.
  bool CutForSize();
  void CloseAndReportLosses();
  void Cut(End end, bool is_flush = false);
  format::Segment TakeSegment(format::ChunkTime time);

  Catalog& catalog_;
  Constants& constants_;
  ValueEncoder& values_;
  OwnEvents& own_;
  PeriodicHooks& periodic_;
  Lanes& lanes_;
  Timeline& timeline_;
  const Limits limits_;
  const Emit emit_;

  std::vector<const DeclaredEvent*> types_;
  format::MetadataStamp stamp_;
  format::ByteBuffer metadata_;
  size_t metadata_version_ = 0;  // The catalog's, or 0 to renew the id.

  bool chunk_open_ = false;
  bool chunk_has_metadata_ = false;
  std::optional<SteadyClock::time_point> first_event_;
  // Bytes left in the open chunk, not counting its metadata, OwnEvents and
  // callbacks: a chunk must have room for events however large those are.
  int64_t chunk_room_ = 0;

  format::ByteBuffer bytes_;
  uint64_t events_ = 0;
  bool saw_frames_ = false;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_WRITER_CHUNK_WRITER_H_
