#include "samplers/jvm/threads/virtual_contexts.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"

namespace jfrw::jvm {
namespace {

// A table has 2^n - 1 slots. With insertions and removals it doubles once it
// is 25/32 full, so one that is at most 3/4 full keeps its size.
constexpr size_t kLeastRoom = 12;
constexpr size_t BytesForRoom(size_t room) { return room / 3 * 4 * 41; }

size_t BytesOfName(std::string_view name) { return 96 + name.size(); }

}  // namespace

VirtualContexts::VirtualContexts(std::shared_ptr<Recorder> recorder) {
  MoveTo(std::move(recorder));
}

void VirtualContexts::MoveTo(std::shared_ptr<Recorder> recorder) {
  if (recorder == recorder_) return;
  std::vector<std::unique_lock<std::mutex>> locks;
  locks.reserve(shards_.size());
  for (Shard& shard : shards_) locks.emplace_back(shard.mutex);
  account_.emplace(recorder->memory(), "the trace contexts of virtual threads",
                   64 << 10, recorder->memory_limit() / 3);
  recorder_.swap(recorder);
  for (Shard& shard : shards_)
    shard.unpaid_bytes = account_->TryReserve(shard.bytes) ? 0 : shard.bytes;
}

bool VirtualContexts::TryReserve(Shard& shard, size_t bytes) {
  if (!account_->TryReserve(bytes)) return false;
  shard.bytes += bytes;
  return true;
}

void VirtualContexts::Release(Shard& shard, size_t bytes) {
  const size_t unpaid = std::min(bytes, shard.unpaid_bytes);
  shard.bytes -= bytes;
  shard.unpaid_bytes -= unpaid;
  account_->Release(bytes - unpaid);
}

bool VirtualContexts::MakeRoom(Shard& shard) {
  if (shard.contexts.size() < shard.room) return true;
  const size_t room = shard.room == 0 ? kLeastRoom : 2 * shard.room;
  if (!TryReserve(shard, BytesForRoom(room - shard.room))) return false;
  shard.room = room;
  return true;
}

VirtualContexts::Names::value_type* VirtualContexts::UseName(
    Shard& shard, std::string_view name) {
  auto entry = shard.names.find(absl::string_view(name.data(), name.size()));
  if (entry == shard.names.end()) {
    if (!TryReserve(shard, BytesOfName(name))) return nullptr;
    entry = shard.names.emplace(name, 0).first;
  } else if (entry->second == 0) {
    --shard.unused_names;
  }
  ++entry->second;
  return &*entry;
}

void VirtualContexts::Erase(Shard& shard,
                            decltype(Shard::contexts)::iterator entry) {
  Names::value_type& name = *entry->second.name;
  shard.contexts.erase(entry);
  if (shard.contexts.empty() && shard.room > 16 * kLeastRoom) {
    shard.contexts.rehash(0);
    Release(shard, BytesForRoom(std::exchange(shard.room, 0)));
  }
  if (--name.second != 0) return;
  // A few unused names stay, so that most switches allocate nothing.
  if (++shard.unused_names <= 32 + shard.names.size() / 2) return;
  absl::erase_if(shard.names, [&](const Names::value_type& each) {
    if (each.second == 0) Release(shard, BytesOfName(each.first));
    return each.second == 0;
  });
  shard.names.rehash(0);
  shard.unused_names = 0;
}

void VirtualContexts::Save(int64_t java_id, const TraceContext& context) {
  Shard& shard = ShardOf(java_id);
  const std::lock_guard lock(shard.mutex);
  if (std::ranges::count(shard.ended, std::pair(java_id, context.span_id())) !=
      0)
    return;
  if (const auto old = shard.contexts.find(java_id);
      old != shard.contexts.end()) {
    Erase(shard, old);
  }
  Names::value_type* const name =
      MakeRoom(shard) ? UseName(shard, context.span_name()) : nullptr;
  if (name == nullptr) {
    lost_.fetch_add(1, std::memory_order_relaxed);
    return;
  }
  shard.contexts[java_id] = {context.trace_id_high(), context.trace_id_low(),
                             context.span_id(), name};
}

void VirtualContexts::Restore(int64_t java_id) {
  Shard& shard = ShardOf(java_id);
  const std::lock_guard lock(shard.mutex);
  const auto entry = shard.contexts.find(java_id);
  if (entry == shard.contexts.end()) return;
  const Saved& saved = entry->second;
  SetTraceContext(saved.trace_id_high, saved.trace_id_low, saved.span_id,
                  saved.name->first);
  Erase(shard, entry);
}

void VirtualContexts::Forget(int64_t java_id) {
  Shard& shard = ShardOf(java_id);
  const std::lock_guard lock(shard.mutex);
  const auto entry = shard.contexts.find(java_id);
  if (entry != shard.contexts.end()) Erase(shard, entry);
}

void VirtualContexts::NoteEnded(int64_t java_id, uint64_t span_id) {
  Shard& shard = ShardOf(java_id);
  const std::lock_guard lock(shard.mutex);
  shard.ended[shard.ended_count++ % shard.ended.size()] = {java_id, span_id};
}

void VirtualContexts::LogLosses() const {
  if (const uint64_t lost = lost_.load()) {
    recorder_->Log(LogLevel::kWarning,
                   absl::StrCat(lost,
                                " trace contexts of unmounted virtual threads "
                                "were lost; raise memlimit"));
  }
}

TraceContext VirtualContexts::Find(int64_t java_id) {
  Shard& shard = ShardOf(java_id);
  const std::lock_guard lock(shard.mutex);
  const auto entry = shard.contexts.find(java_id);
  if (entry == shard.contexts.end()) return {};
  const Saved& saved = entry->second;
  return {saved.trace_id_high, saved.trace_id_low, saved.span_id,
          saved.name->first};
}

}  // namespace jfrw::jvm
