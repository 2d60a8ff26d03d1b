#ifndef JFRW_PROFILE_CHUNK_ORIGIN_H_
#define JFRW_PROFILE_CHUNK_ORIGIN_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "jfr_format/chunk.h"

namespace jfrw::profile {

// What a chunk says about who wrote it.
struct ChunkOrigin {
  format::ChunkTime time;
  int64_t pid = 0;                  // 0 if it names no process.
  int64_t jvm_start_millis = 0;     // From jdk.JVMInformation, or 0.
  std::optional<uint32_t> process;  // An index of Profile::processes.
  bool is_from_async_profiler = false;
};

// Tells apart the heaps in a recording: one for each process, and another after
// an exec.
class Heaps {
 public:
  struct Heap {
    uint32_t index = 0;  // They count up from 0.
    int64_t pid = 0;
  };

  // Call it for each chunk in order. One that names no process continues the
  // chunk before it, since async-profiler names its JVM only once.
  Heap Of(const ChunkOrigin& chunk);

 private:
  struct Known {
    uint32_t index;
    int64_t jvm_start_millis;
    std::optional<uint32_t> process;
  };

  absl::flat_hash_map<int64_t, std::vector<Known>> by_pid_;
  uint32_t count_ = 1;  // The first is for the chunks before any is named.
  Heap last_;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_CHUNK_ORIGIN_H_
