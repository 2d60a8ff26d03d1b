#include "tools/cli/push/chunk_slicer.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/libc.h"
#include "base/status.h"
#include "jfr_format/checkpoint.h"
#include "jfr_format/encoding.h"
#include "jfr_format/reader/chunk_reader.h"
#include "jfr_format/type_ids.h"
#include "profile/chunk_index.h"
#include "profile/saturating.h"
#include "tools/cli/chunk_file.h"

namespace jfrw::cli {
namespace {

using format::ByteReader;
using format::kChunkHeaderSize;
using format::Type;

// A slice ends with the segment that reaches one of these.
constexpr size_t kSliceEvents = 12000;
constexpr double kSliceNanos = 20e9;

constexpr size_t kReadAheadBytes = size_t{8} << 10;
constexpr uint64_t kMaxRecordBytes = uint64_t{256} << 20;

[[noreturn]] void Fail(const char* what) {
  throw format::ParseError{nullptr, what};
}

}  // namespace

template <typename Body>
absl::Status ChunkSlicer::Catching(Body body) const {
  try {
    body();
    return absl::OkStatus();
  } catch (const format::ParseError& damage) {
    return format::DamageAt(scanned_, damage.what);
  } catch (const std::system_error& failure) {
    return internal::SystemError("not readable", failure.code().value());
  }
}

// The result is valid until the next call.
std::string_view ChunkSlicer::Read(uint64_t offset, size_t size) {
  const auto is_buffered = [&] {
    return offset >= buffer_offset_ &&
           offset + size <= buffer_offset_ + buffer_.size();
  };
  if (!is_compressed_ && !is_buffered()) {
    buffer_offset_ = offset;
    buffer_.resize(std::max(size, kReadAheadBytes));
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(file_.get(), buffer_.data(), buffer_.size(),
                                 static_cast<off_t>(offset)));
    if (count < 0) throw std::system_error(errno, std::generic_category());
    buffer_.resize(count);
  }
  if (!is_buffered()) Fail("the file ends inside its chunk");
  return std::string_view(buffer_).substr(offset - buffer_offset_, size);
}

uint64_t ChunkSlicer::RecordSize(uint64_t offset) {
  // Up to the last checkpoint, there are always so many bytes left.
  const uint64_t size =
      ByteReader(Read(offset, format::kMaxVarintSize)).Varint();
  if (size < 2 || size > kMaxRecordBytes) Fail("a record's size is wrong");
  return size;
}

void ChunkSlicer::ReadHeader() {
  uint64_t start = 0;
  const auto size_of_chunk = [&] {
    const auto size = format::ChunkSize(Read(start, kChunkHeaderSize), start);
    if (!size.ok()) Fail("its header is not that of a chunk");
    return *size;
  };
  // A filler comes before an open chunk, until one write makes it a pad.
  if (size_of_chunk() == format::kMaxFillerStartSize)
    start = format::kMaxFillerStartSize;
  const uint64_t size = size_of_chunk();
  const std::string_view header = Read(start, kChunkHeaderSize);
  time_ = format::TimeOfChunk(header).value_or(format::ChunkTime());
  constexpr char kFinalChunkFlag = 2;
  is_final_ = (header.back() & kFinalChunkFlag) != 0;
  ByteReader offsets(header.substr(16));
  const uint64_t checkpoint = offsets.BigEndian(8);
  const uint64_t metadata = offsets.BigEndian(8);
  if (checkpoint >= size || metadata >= size)
    Fail("an offset points outside its chunk");
  last_checkpoint_ = start + checkpoint;
  scanned_ = std::max(scanned_, start + kChunkHeaderSize);
  const std::string_view record =
      Read(start + metadata, RecordSize(start + metadata));
  if (record == metadata_record_) return;
  metadata_ = format::ReadMetadata(ByteReader(record).Record(), 2);
  metadata_record_ = record;
}

absl::Status ChunkSlicer::Refresh() {
  buffer_.clear();
  if (is_compressed_) {
    JFRW_ASSIGN_OR_RETURN(const auto file, ChunkFile::Open(absl::StrCat(
                                               "/proc/self/fd/", file_.get())));
    JFRW_RETURN_IF_ERROR(file->ReadHeader(buffer_).status());
    JFRW_RETURN_IF_ERROR(file->ReadRest(buffer_));
  }
  return Catching([&] { ReadHeader(); });
}

// Passes the next segment, and returns its checkpoint's ticks. Nothing changes
// if it is not there yet: a flush writes the header before it shrinks the pad
// that hides the segment.
std::optional<int64_t> ChunkSlicer::ScanSegment(std::string* events,
                                                size_t& count) {
  std::string found;
  std::string descriptions;
  size_t found_count = 0;
  for (uint64_t at = scanned_; at <= last_checkpoint_;) {
    const uint64_t size = RecordSize(at);
    if (at != last_checkpoint_ && at + size > last_checkpoint_) break;
    const std::string_view record = Read(at, size);
    ByteReader in = ByteReader(record).Record();
    const uint64_t type_id = in.Varint();
    if (type_id == format::kCheckpointRecord) {
      const auto ticks = static_cast<int64_t>(in.Varint());
      IndexConstants(in, at + size);
      scanned_ = at + size;
      descriptions_ += descriptions;
      if (events != nullptr) *events += found;
      count += found_count;
      return ticks;
    }
    at += size;
    if (type_id == format::kMetadataRecord) continue;
    const Type* const type = metadata_.types.Find(type_id);
    if (type == nullptr) continue;
    const bool describes = profile::ChunkIndex::IsDescription(type->name);
    (describes ? descriptions : found) += record;
    ++found_count;
  }
  return std::nullopt;
}

// `in` follows the time of a checkpoint that ends at the offset `end`.
void ChunkSlicer::IndexConstants(ByteReader in, uint64_t end) {
  in.SkipVarints(2);
  in.Byte();
  for (size_t pools = in.Count(); pools > 0; --pools) {
    const Type* const type = metadata_.types.Find(in.Varint());
    if (type == nullptr) in.Fail("a pool's type is not declared");
    Pool& pool = pools_[type->id];
    for (size_t count = in.Count(); count > 0; --count) {
      const auto id = static_cast<uint32_t>(in.Varint());
      const size_t left = in.rest().size();
      format::Skip(in, *type);
      pool.try_emplace(
          id, Constant{{static_cast<uint32_t>(end - left),
                        static_cast<uint32_t>(left - in.rest().size())}});
    }
  }
}

void ChunkSlicer::Need(const Type& type, uint64_t id) {
  Pool& pool = pools_[type.id];
  const auto found = pool.find(static_cast<uint32_t>(id));
  if (found != pool.end() &&
      std::exchange(found->second.slice, slice_) != slice_)
    needed_.push_back({found->second.value, &type, found->first});
}

// format::Skip() has passed the value, which bounds the recursion.
void ChunkSlicer::FindConstants(ByteReader& in, const Type& type) {
  if (type.form == Type::Form::kString && in.rest().starts_with('\2')) {
    in.Byte();
    return Need(type, in.Varint());
  }
  if (type.form != Type::Form::kStruct) return format::Skip(in, type);
  for (const format::Member& field : type.fields) {
    for (size_t count = field.array ? in.Count() : 1; count > 0; --count) {
      if (field.pooled) {
        Need(*field.type, in.Varint());
      } else if (field.type->form == Type::Form::kVarint) {
        in.Varint();
      } else {
        FindConstants(in, *field.type);
      }
    }
  }
}

std::string ChunkSlicer::Assemble(std::string_view events) {
  ++slice_;
  std::string chunk = absl::StrCat(std::string(kChunkHeaderSize, '\0'),
                                   metadata_record_, descriptions_, events);
  ByteReader records(std::string_view(chunk).substr(kChunkHeaderSize));
  records.Record();
  while (!records.rest().empty()) {
    ByteReader event = records.Record();
    const Type* const type = metadata_.types.Find(event.Varint());
    if (type == nullptr) continue;
    ByteReader checked = event;
    format::Skip(checked, *type);
    FindConstants(event, *type);
  }
  format::Checkpoint constants;
  while (!needed_.empty()) {
    // In the file's order, one read serves many.
    std::vector<Needed> round = std::exchange(needed_, {});
    std::ranges::sort(round, {},
                      [](const Needed& each) { return each.value.offset; });
    for (const auto& [extent, type, id] : round) {
      ByteReader value(Read(extent.offset, extent.size));
      constants.BeginEntry(type->id, id).AddBytes(value.rest());
      FindConstants(value, *type);
    }
  }
  format::ByteBuffer checkpoint;
  constants.Finish(time_.start_ticks, checkpoint);
  const format::ChunkHeader header{.size = chunk.size() + checkpoint.size(),
                                   .checkpoint_offset = chunk.size(),
                                   .metadata_offset = kChunkHeaderSize,
                                   .time = time_};
  chunk.replace(0, kChunkHeaderSize, header.Encode());
  chunk += checkpoint.view();
  return chunk;
}

absl::StatusOr<std::optional<ChunkSlicer::Slice>> ChunkSlicer::Next(
    uint64_t begin, uint64_t end) {
  std::optional<Slice> slice;
  JFRW_RETURN_IF_ERROR(Catching([&] {
    for (size_t skipped = 0; scanned_ < begin;) {
      if (!ScanSegment(nullptr, skipped))
        Fail("it is shorter than what was sent");
    }
    std::string events;
    size_t count = 0;
    const std::optional<int64_t> first = ScanSegment(&events, count);
    if (!first) return;
    for (std::optional<int64_t> last = first; last;
         last = ScanSegment(&events, count)) {
      const bool is_full =
          count >= kSliceEvents ||
          profile::NanosBetween(*first, *last, time_) >= kSliceNanos;
      if (end != 0 ? scanned_ >= end : is_full) break;
    }
    slice = {Assemble(events), scanned_};
  }));
  return slice;
}

}  // namespace jfrw::cli
