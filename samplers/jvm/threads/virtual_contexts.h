#ifndef JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_CONTEXTS_H_
#define JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_CONTEXTS_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "recorder/recorder.h"

namespace jfrw::jvm {

// The trace contexts of unmounted virtual threads, by Java id, within the
// memory limit. Thread-safe. It makes no call to the JVM.
class VirtualContexts {
 public:
  explicit VirtualContexts(std::shared_ptr<Recorder> recorder);

  // Keeps `context`, which is not empty. Without room it counts a loss.
  void Save(int64_t java_id, const TraceContext& context);

  // Forgets the thread's context, and gives it to the calling OS thread.
  void Restore(int64_t java_id);

  // Empty if the thread has none, or is mounted.
  TraceContext Find(int64_t java_id);

  void Forget(int64_t java_id);

  // Has Save() ignore that span of that thread, which may be unmounting.
  void NoteEnded(int64_t java_id, uint64_t span_id);

  // Warns of the contexts that Save() had no room for, if any.
  void LogLosses() const;

  // Has `recorder` pay for the table, and take its messages, from now on. This
  // and the next must not overlap LogLosses() or each other.
  void MoveTo(std::shared_ptr<Recorder> recorder);
  Recorder& recorder() const { return *recorder_; }

 private:
  // A span name, and the number of contexts that have it.
  using Names = absl::node_hash_map<std::string, size_t>;
  struct Saved {
    uint64_t trace_id_high;
    uint64_t trace_id_low;
    uint64_t span_id;
    Names::value_type* name;
  };
  struct alignas(64) Shard {
    std::mutex mutex;  // Guards the rest.
    absl::flat_hash_map<int64_t, Saved> contexts;
    size_t room = 0;  // How many contexts the account has been charged for.
    size_t bytes = 0;
    size_t unpaid_bytes = 0;  // Of those, what the account had no room for.
    Names names;
    size_t unused_names = 0;
    std::array<std::pair<int64_t, uint64_t>, 4> ended{};
    size_t ended_count = 0;
  };

  Shard& ShardOf(int64_t java_id) {
    return shards_[static_cast<uint64_t>(java_id) % shards_.size()];
  }
  // These need the shard's mutex.
  bool TryReserve(Shard& shard, size_t bytes);
  void Release(Shard& shard, size_t bytes);
  bool MakeRoom(Shard& shard);
  Names::value_type* UseName(Shard& shard, std::string_view name);
  void Erase(Shard& shard, decltype(Shard::contexts)::iterator entry);

  // These two change with every shard's mutex held.
  std::shared_ptr<Recorder> recorder_;
  std::optional<MemoryAccount> account_;
  std::atomic<uint64_t> lost_{0};
  std::array<Shard, 31> shards_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_CONTEXTS_H_
