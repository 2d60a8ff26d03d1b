#include "recorder/writer/chunk_writer.h"

#include <algorithm>
#include <bit>
#include <ctime>
#include <utility>

#include "absl/hash/hash.h"
#include "base/after_fork.h"

namespace jfrw::internal {
namespace {

// The most that a segment adds around its contents: the opening of its
// checkpoint, and the pads that an output puts after it.
constexpr size_t kSegmentOverhead = 48;

format::MetadataStamp FirstStamp(int64_t epoch_nanos) {
  const time_t now = epoch_nanos / kNanosPerSecond;
  const tm local = LocalTime(now);
  // Large and unlike any other recording's, in case files are concatenated.
  const uint64_t id = absl::HashOf(epoch_nanos, getpid()) >> 16;
  return {.id = id | uint64_t{1} << 48,
          .region = {static_cast<int32_t>(local.tm_gmtoff * 1000)}};
}

}  // namespace

ChunkWriter::ChunkWriter(const Parts& parts, Limits limits, Emit emit)
    : catalog_(parts.catalog),
      constants_(parts.values.constants()),
      values_(parts.values),
      own_(parts.own),
      periodic_(parts.periodic),
      lanes_(parts.lanes),
      timeline_(parts.timeline),
      limits_(limits),
      emit_(std::move(emit)),
      stamp_(FirstStamp(timeline_.start_epoch_nanos())) {
  constants_.set_names_per_stack(2 * limits.segment_bytes);
}

format::Segment ChunkWriter::Opening() {
  OpenChunk();
  return TakeSegment(timeline_.Opening());
}

void ChunkWriter::OpenChunk() {
  chunk_open_ = true;
  chunk_has_metadata_ = false;
  chunk_room_ = static_cast<int64_t>(limits_.chunk_bytes);
  if (constants_.BeginChunk()) metadata_version_ = 0;
  own_.BeginChunk();
}

// Readies the chunk for its first event.
void ChunkWriter::Start() {
  if (!chunk_open_) OpenChunk();
  first_event_ = SteadyClock::now();
  AddFromCallbacks([this] { periodic_.CallAtChunkStart(constants_.chunk()); });
}

const DeclaredEvent& ChunkWriter::TypeAt(size_t index) {
  if (index >= types_.size()) catalog_.AppendNewEntries(types_);
  return *types_[index];
}

bool ChunkWriter::Add(RecordRun& run) {
  EventThread thread{run.thread};
  uint64_t* record = run.words.data();
  uint64_t* const end = record + run.words.size();
  bool has_cut = false;
  const uint64_t* announced = record;
  while (record != end && !has_cut) {
    const auto header = std::bit_cast<RecordHeader>(*record);
    if (header.type == kThreadRecord) {
      thread = {record};
    } else {
      const DeclaredEvent& event = TypeAt(header.type);
      saw_frames_ |= header.stack != StackForm::kNone;
      for (uint32_t i = 0; i < header.repeat; ++i) {
        if (!first_event_) Start();
        EncodeEvent(event, record, static_cast<int64_t>(record[1]), thread,
                    values_, bytes_);
        ++events_;
        has_cut |= CutForSize();
      }
      // New frames come in bursts, and a steady program pays for no look ahead.
      if (constants_.TakeNamedFrames() && record >= announced)
        announced = Announce({record + header.words, end});
      if (!has_cut && record + header.words != end &&
          record[header.words] == *record && values_.ticks().is_identity) {
        const size_t room =
            std::min<size_t>(chunk_room_, limits_.segment_bytes) -
            PendingBytes();
        const size_t count =
            EncodeLikeEvents(event, record, end, thread, room, bytes_);
        record += count * header.words;
        events_ += count;
        has_cut = count > 0 && CutForSize();
      }
    }
    record += header.words;
  }
  run = {{record, end}, thread.record};
  return has_cut;
}

const uint64_t* ChunkWriter::Announce(std::span<const uint64_t> records) {
  while (!records.empty()) {
    const auto header = std::bit_cast<RecordHeader>(records[0]);
    if (header.repeat != 0 && header.stack != StackForm::kNone &&
        header.stack != StackForm::kHandle &&
        !constants_.Expect(FrameBytesOf(TypeAt(header.type), records.data()))) {
      break;
    }
    records = records.subspan(header.words);
  }
  constants_.AnnounceExpected();
  return records.data();
}

void ChunkWriter::MakeRoomForConstants() {
  if (!constants_.full()) return;
  EndChunk();
  constants_.ClearIfFull();
}

void ChunkWriter::AddOwn(std::span<const uint64_t> records) {
  if (!first_event_) Start();
  EventThread thread{records.data()};
  const uint64_t* const record =
      &records[std::bit_cast<RecordHeader>(records[0]).words];
  const auto header = std::bit_cast<RecordHeader>(*record);
  const DeclaredEvent& event = TypeAt(header.type);
  if (header.repeat == 0 || event.is_turned_off.load()) return;
  const size_t before = PendingBytes();
  EncodeEvent(event, record,
              std::max<int64_t>(static_cast<int64_t>(record[1]),
                                timeline_.chunk_start()),
              thread, values_, bytes_);
  chunk_room_ += static_cast<int64_t>(PendingBytes() - before);
}

void ChunkWriter::AddFromCallbacks(absl::FunctionRef<void()> call) {
  if (!periodic_.FollowChunks()) return;
  AddCaptured(lanes_.Capture(limits_.callback_bytes, call));
}

void ChunkWriter::AddCaptured(std::span<const uint64_t> records) {
  const size_t before = PendingBytes();
  EventThread thread{};
  for (size_t at = 0; at < records.size();) {
    const uint64_t* const record = &records[at];
    const auto header = std::bit_cast<RecordHeader>(*record);
    at += header.words;
    if (header.type == kThreadRecord) {
      thread = {record};
      continue;
    }
    for (uint32_t i = 0; i < header.repeat; ++i, ++events_)
      EncodeEvent(TypeAt(header.type), record, static_cast<int64_t>(record[1]),
                  thread, values_, bytes_);
  }
  chunk_room_ += static_cast<int64_t>(PendingBytes() - before);
}

inline bool ChunkWriter::CutForSize() {
  const size_t pending = PendingBytes();
  if (static_cast<int64_t>(pending) >= chunk_room_ || constants_.full()) {
    Cut(End::kChunk);
  } else if (pending >= limits_.segment_bytes) {
    Cut(End::kSegment);
  } else {
    return false;
  }
  return true;
}

bool ChunkWriter::Flush(End end) {
  constants_.CheckBudget();
  if (!chunk_open_) constants_.ClearIfFull();
  if (constants_.full()) end = std::max(end, End::kChunk);
  own_.ReportLosses([this](std::span<const uint64_t> own) { AddOwn(own); });
  const bool due = bytes_.size() > 0 || own_.HasPendingEvents() ||
                   end == End::kRecording ||
                   (end == End::kChunk && first_event_);
  if (due) Cut(end, /*is_flush=*/true);
  return due;
}

void ChunkWriter::EndChunkForDump() {
  if (!first_event_) Start();
  Flush(End::kChunk);
}

std::string ChunkWriter::SeparateChunk(absl::FunctionRef<void()> commit) {
  EndChunk();
  OpenChunk();
  first_event_ = SteadyClock::now();
  AddCaptured(lanes_.Capture(limits_.separate_bytes, commit));
  own_.Describe([this](std::span<const uint64_t> own) { AddOwn(own); });
  format::Segment segment = TakeSegment(timeline_.Advance(/*ends=*/true));
  events_ = 0;
  CloseChunk();
  format::ChunkHeader header;
  header.Append(segment, format::kChunkHeaderSize);
  return header.Encode() + segment.bytes;
}

void ChunkWriter::CloseChunk() {
  chunk_open_ = false;
  first_event_.reset();
  constants_.ClearIfFull();
}

void ChunkWriter::EndChunk() {
  if (chunk_open_) Cut(End::kChunk);
}

void ChunkWriter::ReportOutputLoss(std::string_view reason, uint64_t events) {
  AddOwn(own_.OutputLoss(reason, events));
}

// Events stay enabled for the callbacks of the last chunk's end, so other
// threads may have committed since the last drain.
void ChunkWriter::CloseAndReportLosses() {
  catalog_.Close();
  lanes_.Drain([this](RecordRun& run) {
    for (size_t at = 0; at < run.words.size();) {
      const auto header = std::bit_cast<RecordHeader>(run.words[at]);
      if (header.type != kThreadRecord)
        lanes_.CountLost(TypeAt(header.type).gate, header.repeat, header.words);
      at += header.words;
    }
  });
  own_.ReportLosses([this](std::span<const uint64_t> own) { AddOwn(own); });
}

void ChunkWriter::Cut(End end, bool is_flush) {
  if (!first_event_) Start();
  AddFromCallbacks([&] {
    periodic_.CallAtChunkStart(constants_.chunk());  // Those added since.
    if (end != End::kSegment) periodic_.CallAtChunkEnd();
  });
  if (end == End::kRecording) CloseAndReportLosses();
  own_.Describe([this](std::span<const uint64_t> own) { AddOwn(own); });
  chunk_room_ -= static_cast<int64_t>(PendingBytes() + kSegmentOverhead);
  format::Segment segment =
      TakeSegment(timeline_.Advance(/*ends=*/end != End::kSegment));
  segment.is_flush = is_flush;
  if (end != End::kSegment) {
    segment.ends_chunk = true;
    segment.ends_recording = end == End::kRecording;
    CloseChunk();
  }
  emit_(std::move(segment), std::exchange(events_, 0));
}

format::Segment ChunkWriter::TakeSegment(format::ChunkTime time) {
  if (metadata_version_ != catalog_.schema_version()) {
    ++stamp_.id;
    stamp_.ticks = time.start_ticks;
    metadata_.Clear();
    metadata_version_ = catalog_.AddMetadata(stamp_, metadata_);
    // The copy that this one replaces stays in the chunk.
    if (std::exchange(chunk_has_metadata_, false)) {
      chunk_room_ -= static_cast<int64_t>(metadata_.size());
    }
  }
  format::Segment segment{.metadata_id = stamp_.id, .time = time};
  if (!std::exchange(chunk_has_metadata_, true)) {
    segment.metadata = bytes_.size();
    bytes_.AddBytes(metadata_.view());
  }
  segment.checkpoint = constants_.checkpoint().Finish(time.start_ticks, bytes_);
  segment.bytes = bytes_.view();
  bytes_.Clear();
  return segment;
}

}  // namespace jfrw::internal
