#include "profile/chunk_origin.h"

#include <algorithm>
#include <ranges>

namespace jfrw::profile {

Heaps::Heap Heaps::Of(const ChunkOrigin& chunk) {
  // A profiler computes the JVM's start anew for each recording.
  constexpr int64_t kToleranceMillis = 50;
  constexpr size_t kMaxCompared = 256;
  if (chunk.pid == 0) return last_;
  const int64_t start = std::max<int64_t>(chunk.jvm_start_millis, 0);
  std::vector<Known>& same_pid = by_pid_[chunk.pid];
  for (Known& known :
       same_pid | std::views::reverse | std::views::take(kMaxCompared)) {
    const int64_t apart = start - known.jvm_start_millis;
    if (start != 0 && known.jvm_start_millis != 0 &&
        std::max(apart, -apart) > kToleranceMillis)
      continue;
    if (chunk.process && known.process && chunk.process != known.process)
      continue;
    if (known.jvm_start_millis == 0) known.jvm_start_millis = start;
    if (!known.process) known.process = chunk.process;
    return last_ = {known.index, chunk.pid};
  }
  same_pid.push_back({count_, start, chunk.process});
  return last_ = {count_++, chunk.pid};
}

}  // namespace jfrw::profile
