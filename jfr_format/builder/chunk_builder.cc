#include "jfr_format/builder/chunk_builder.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"

namespace jfrw::format {

namespace {

// Half of the ids that async-profiler's converter can hold.
constexpr ConstantId kRestartIdsAt = ConstantId{1} << 30;

}  // namespace

ChunkBuilder::ChunkBuilder(const TypeSet& types, Region region,
                           size_t table_bytes)
    : types_(types),
      table_bytes_(table_bytes),
      stamp_{.region = std::move(region)} {
  // The id follows from the types, so that equal inputs give equal files.
  EncodeMetadata();
  stamp_.id = std::hash<std::string_view>()(metadata_.view()) >> 16;
  EncodeMetadata();
}

void ChunkBuilder::EncodeMetadata() {
  metadata_.Clear();
  AddMetadata(stamp_, types_, metadata_);
}

ChunkBuilder::Constant ChunkBuilder::Intern(uint64_t type,
                                            std::string_view key) {
  InternTable& table = PoolOf(type).table;
  const ConstantId id = table.Intern(key);
  return {id, table.FirstUse(id, chunk_number_)};
}

void ChunkBuilder::StartIdsAt(uint64_t type, ConstantId first) {
  Pool& pool = PoolOf(type);
  pool.first_id = first;
  pool.table.Clear(first);
}

absl::Status ChunkBuilder::WriteEvents(Output output) {
  return WriteEvents(ChunkHeader(), output);
}

absl::Status ChunkBuilder::WriteEvents(const ChunkHeader& header,
                                       Output output) {
  if (written_ == 0) {
    JFRW_RETURN_IF_ERROR(output(header.Encode()));
    JFRW_RETURN_IF_ERROR(output(metadata_.view()));
    written_ = kChunkHeaderSize + metadata_.size();
  }
  if (events_.size() != 0) JFRW_RETURN_IF_ERROR(output(events_.view()));
  written_ += events_.size();
  events_.Clear();
  return absl::OkStatus();
}

absl::Status ChunkBuilder::EndChunk(const ChunkTime& time, bool is_final,
                                    Output output) {
  ByteBuffer checkpoint;
  constants_.Finish(time.start_ticks, checkpoint);
  const size_t events_end =
      std::max(written_, kChunkHeaderSize + metadata_.size()) + events_.size();
  last_header_ = {.size = events_end + checkpoint.size(),
                  .checkpoint_offset = events_end,
                  .metadata_offset = kChunkHeaderSize,
                  .metadata_id = stamp_.id,
                  .time = time,
                  .is_final = is_final};
  JFRW_RETURN_IF_ERROR(WriteEvents(last_header_, output));
  JFRW_RETURN_IF_ERROR(output(checkpoint.view()));
  written_ = 0;
  ++chunk_number_;
  TrimTables();
  return absl::OkStatus();
}

absl::Status ChunkBuilder::EndAsCutShort(Output output) const {
  std::string filler = FillerStart(last_header_, kMaxFillerStartSize);
  filler.resize(kMaxFillerStartSize);
  return output(filler);
}

void ChunkBuilder::TrimTables() {
  std::vector<Pool*> pools;
  size_t total = 0;
  bool restarts = false;
  for (auto& [type, pool] : pools_) {
    pools.push_back(&pool);
    total += pool.table.content();
    restarts |= pool.table.next_id() >= kRestartIdsAt;
  }
  // `jfr view` groups by the ids of classes and threads. Their tables are
  // seldom the largest, so they last.
  std::ranges::stable_sort(pools, std::greater(), [](const Pool* pool) {
    return pool->table.content();
  });
  for (Pool* pool : pools) {
    // Keys hold ids, so none may outlive a restart.
    if (total <= table_bytes_ && !restarts) break;
    total -= pool->table.content();
    const ConstantId next = pool->table.next_id();
    pool->table.Clear(next >= kRestartIdsAt ? pool->first_id : next);
  }
  if (!restarts) return;
  ++stamp_.id;
  EncodeMetadata();
}

}  // namespace jfrw::format
