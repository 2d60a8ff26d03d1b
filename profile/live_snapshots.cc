#include "profile/live_snapshots.h"

#include <algorithm>
#include <set>

#include "profile/saturating.h"

namespace jfrw::profile {

void LiveSnapshots::Add(const Event& object) {
  chunk_[object.source].emplace_back(object).context = nullptr;
}

void LiveSnapshots::EndChunk(const ChunkOrigin& chunk, Heaps::Heap heap) {
  // A snapshot can continue in the next chunk, which a rewrite may have mapped
  // to a slightly different time.
  constexpr double kSameNanos = 10'000;
  for (auto& [source, objects] : std::exchange(chunk_, {})) {
    const int64_t ticks = std::ranges::max(objects, {}, &Event::ticks).ticks;
    const bool is_old_object = source->type == kOldObjectType;
    Snapshot& last = last_[{heap.index, source}];
    // async-profiler writes one snapshot, and gives each object its own time.
    if (is_old_object || !chunk.is_from_async_profiler) {
      last.is_one_of_several |=
          std::erase_if(objects, [&](const Event& object) {
            return object.ticks != ticks;
          }) > 0;
    }
    const double later = NanosBetween(last.ticks, ticks, chunk.time);
    if (last.objects.empty() || later > kSameNanos) {
      const bool is_one_of_several =
          last.is_one_of_several || !last.objects.empty();
      last = {.ticks = ticks,
              .objects = std::move(objects),
              .pid = heap.pid,
              .process = chunk.process,
              .has_raw_sizes = is_old_object || chunk.is_from_async_profiler,
              .is_one_of_several = is_one_of_several};
    } else if (later >= -kSameNanos) {
      last.objects.insert(last.objects.end(), objects.begin(), objects.end());
    } else {
      last.is_one_of_several = true;
    }
  }
}

void LiveSnapshots::Release(Consumer consume) {
  // By pid, because two writers disagree on when one JVM started.
  std::set<std::pair<int64_t, std::string_view>> types;
  for (const auto& [key, snapshot] : last_)
    types.emplace(snapshot.pid, key.second->type);
  std::erase_if(last_, [&](const auto& entry) {
    return types.contains({entry.second.pid, entry.first.second->yields_to});
  });
  for (const auto& [key, snapshot] : last_) {
    for (const Event& object : snapshot.objects)
      consume(object, snapshot.process);
  }
}

void LiveSnapshots::Annotate(Profile::View& view) const {
  bool has_several = false;
  for (const auto& [key, snapshot] : last_) {
    view.has_raw_sizes |= snapshot.has_raw_sizes;
    has_several |= snapshot.is_one_of_several;
  }
  if (has_several)
    view.notes.emplace_back(
        "only the last snapshot of each process is counted");
}

}  // namespace jfrw::profile
