#include "profile/live_snapshots.h"

#include <algorithm>
#include <set>
#include <cmath>
#include <ranges>

#include "profile/saturating.h"

namespace jfrw::profile {
namespace {

// A snapshot can continue in the next chunk, which a rewrite may have mapped to
// a slightly different time.
constexpr double kSameNanos = 10'000;

}  // namespace

void LiveSnapshots::Add(const Event& object) {
  chunk_[object.source].emplace_back(object).context = nullptr;
}

LiveSnapshots::Snapshot* LiveSnapshots::FindRival(std::vector<Snapshot>& known, const Snapshot& next,
                             const format::ChunkTime& clock) {
  constexpr size_t kMaxCompared = 16;
  std::set<uint32_t> threads;
  for (const Event& object : next.objects) threads.insert(object.thread);
  for (Snapshot& other : known | std::views::reverse | std::views::take(kMaxCompared)) {
    if ((next.pid != 0 && other.pid != 0) ||
        std::abs(NanosBetween(other.ticks, next.ticks, clock)) <= kSameNanos ||
        std::ranges::any_of(other.objects, [&](const Event& object) {
          return threads.contains(object.thread);
        }))
      return &other;
  }
  return nullptr;
}

void LiveSnapshots::EndChunk(const ChunkOrigin& chunk, Heaps::Heap heap) {
  for (auto& [source, objects] : std::exchange(chunk_, {})) {
    const bool is_old_object = source->type == kOldObjectType;
    Snapshot next{.ticks = std::ranges::max(objects, {}, &Event::ticks).ticks,
                  .objects = std::move(objects),
                  .pid = chunk.is_from_async_profiler ? heap.pid : chunk.pid,
                  .process = chunk.process,
                  .has_raw_sizes = is_old_object || chunk.is_from_async_profiler};
    // async-profiler writes one snapshot, and gives each object its own time.
    if (is_old_object || !chunk.is_from_async_profiler) {
      next.is_one_of_several = std::erase_if(next.objects, [&](const Event& object) {
        return object.ticks != next.ticks;
      }) > 0;
    }
    std::vector<Snapshot>& known = last_[{heap.index, source}];
    Snapshot* const rival = FindRival(known, next, chunk.time);
    if (rival == nullptr) {
      known.push_back(std::move(next));
      continue;
    }
    const double later = NanosBetween(rival->ticks, next.ticks, chunk.time);
    if (std::abs(later) <= kSameNanos) {
      rival->objects.insert(rival->objects.end(), next.objects.begin(), next.objects.end());
      continue;
    }
    if (later > 0) *rival = std::move(next);
    rival->is_one_of_several = true;
  }
}

void LiveSnapshots::Release(Consumer consume) {
  // By pid, because two writers disagree on when one JVM started.
  std::set<std::pair<int64_t, std::string_view>> types;
  for (const auto& [key, snapshots] : last_) {
    for (const Snapshot& snapshot : snapshots) types.emplace(snapshot.pid, key.second->type);
  }
  for (auto& [key, snapshots] : last_) {
    std::erase_if(snapshots, [&, better = key.second->yields_to](const Snapshot& snapshot) {
      return types.contains({snapshot.pid, better});
    });
    for (const Snapshot& snapshot : snapshots) {
      for (const Event& object : snapshot.objects) consume(object, snapshot.process);
    }
  }
}

void LiveSnapshots::Annotate(Profile::View& view) const {
  bool has_several = false;
  for (const auto& [key, snapshots] : last_) {
    for (const Snapshot& snapshot : snapshots) {
      view.has_raw_sizes |= snapshot.has_raw_sizes;
      has_several |= snapshot.is_one_of_several;
    }
  }
  if (has_several)
    view.notes.emplace_back(
        "only the last snapshot of each process is counted");
}

}  // namespace jfrw::profile
