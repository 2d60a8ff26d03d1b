#include "profile/unfreed_blocks.h"

#include <algorithm>
#include <utility>

#include "profile/saturating.h"
#include "profile/wall_clock.h"

namespace jfrw::profile {

void UnfreedBlocks::Address::Merge(Address other) {
  const int64_t freed = std::max(freed_at, other.freed_at);
  const auto sum = static_cast<int32_t>(std::clamp<int64_t>(
      int64_t{balance} + other.balance, INT32_MIN, INT32_MAX));
  if (other.allocated_at >= allocated_at) *this = std::move(other);
  freed_at = freed;
  balance = sum;
}

void UnfreedBlocks::Allocate(const Event& block) {
  Address seen{.allocated_at = block.ticks,
               .balance = 1,
               .bytes = block.weight.bytes,
               .stack = block.stack,
               .thread = block.thread};
  if (block.context != nullptr) {
    seen.context = std::make_unique<OwnedContext>(
        OwnedContext{*block.context, std::string(block.context->name)});
    seen.context->name = seen.context->text;
  }
  chunk_[block.address].Merge(std::move(seen));
  chunk_allocates_ = true;
}

void UnfreedBlocks::Free(const Event& release) {
  chunk_[release.address].Merge({.freed_at = release.ticks, .balance = -1});
  has_releases_ = true;
}

void UnfreedBlocks::Heap::ForgetFreed() {
  // The allocations of these can still come, if cuts were merged out of order.
  // async-profiler also writes the release of each block that it did not
  // sample, so there is a limit.
  size_t unmatched_room = size_t{1} << 17;
  for (auto next = addresses.begin(); next != addresses.end();) {
    const auto entry = next++;
    const Address& address = entry->second;
    if (address.is_held() || address.chunk == chunks) continue;
    if (address.balance < 0 && unmatched_room > 0) {
      --unmatched_room;
    } else {
      addresses.erase(entry);
    }
  }
  forget_at = addresses.size() + addresses.size() / 4;
}

void UnfreedBlocks::EndChunk(const ChunkOrigin& chunk, Heaps::Heap id,
                             bool is_sampled) {
  // A small table is left whole, so that no order of chunks matters to it.
  constexpr size_t kSmall = 1024;
  if (chunk_.empty() && !heaps_.contains(id.index)) return;
  has_raw_sizes_ |= std::exchange(chunk_allocates_, false) &&
                    chunk.is_from_async_profiler && is_sampled;
  Heap& heap = heaps_[id.index];
  if (SpanOf(chunk.time).second >= SpanOf(heap.last.time).second)
    heap.last = chunk;
  if (chunk_.empty()) return;
  ++heap.chunks;
  for (auto& [key, seen] : chunk_) seen.chunk = heap.chunks;
  // The smaller goes into the larger, which saves time and a copy.
  if (chunk_.size() > heap.addresses.size()) chunk_.swap(heap.addresses);
  for (auto& [key, seen] : std::exchange(chunk_, {})) {
    Address& address = heap.addresses[key];
    const uint32_t last_chunk = std::max(address.chunk, seen.chunk);
    address.Merge(std::move(seen));
    address.chunk = last_chunk;
  }
  if (heap.addresses.size() > std::max(heap.forget_at, kSmall))
    heap.ForgetFreed();
}

void UnfreedBlocks::Release(Consumer consume) const {
  const EventSource* const source = FindSource(kMallocType);
  for (const auto& [index, heap] : heaps_) {
    const format::ChunkTime& time = heap.last.time;
    for (const auto& [key, address] : heap.addresses) {
      if (!address.is_held()) continue;
      Event block{.source = source,
                  .weight = {.count = 1, .bytes = address.bytes},
                  .stack = address.stack,
                  .thread = address.thread,
                  .context = address.context.get(),
                  .ticks = address.allocated_at,
                  .address = key};
      block.begin = block.end = WallClock(time).TimeOf(block.ticks);
      block.weight.SetAge(
          std::max(static_cast<double>(time.duration_nanos) +
                       NanosBetween(block.ticks, time.start_ticks, time),
                   0.0));
      consume(block, heap.last.process);
    }
  }
}

void UnfreedBlocks::Annotate(Profile::View& allocated,
                             Profile::View& unfreed) const {
  allocated.has_raw_sizes = unfreed.has_raw_sizes = has_raw_sizes_;
  if (!has_releases_) {
    unfreed.notes.emplace_back(
        "the file has no profiler.Free; if those were dropped or not recorded, "
        "these blocks need not be leaks");
  }
}

}  // namespace jfrw::profile
