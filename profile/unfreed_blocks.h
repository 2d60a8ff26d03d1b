#ifndef JFRW_PROFILE_UNFREED_BLOCKS_H_
#define JFRW_PROFILE_UNFREED_BLOCKS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "profile/chunk_origin.h"
#include "profile/event.h"
#include "profile/profile.h"

namespace jfrw::profile {

// Finds the native blocks that were never freed. Only their times order the
// events of an address, so it keeps the latest allocation and the latest
// release of each, which gives one result in whatever order they come.
//
// Memory grows with the unfreed blocks and the addresses of two chunks. A freed
// address is forgotten after its heap's next chunk: an allocation is buffered
// before its release, so it is written no later than that.
class UnfreedBlocks {
 public:
  // Gets an allocation, and the index of its process if that is known.
  using Consumer =
      absl::FunctionRef<void(const Event&, std::optional<uint32_t>)>;

  // Give these every event: a filter belongs in the consumer.
  void Allocate(const Event& block);
  void Free(const Event& release);
  // `is_sampled` says that async-profiler skipped allocations.
  void EndChunk(const ChunkOrigin& chunk, Heaps::Heap heap, bool is_sampled);

  // After the last chunk: lends the unfreed blocks, aged to their heap's end.
  void Release(Consumer consume) const;
  void Annotate(Profile::View& allocated, Profile::View& unfreed) const;

 private:
  struct OwnedContext : EventContext {
    std::string text;  // What `name` refers to.
  };

  struct Address {
    void Merge(Address other);
    bool is_held() const {
      return allocated_at != freed_at ? allocated_at > freed_at : balance > 0;
    }

    int64_t allocated_at = INT64_MIN;  // Both in ticks.
    int64_t freed_at = INT64_MIN;
    int32_t balance = 0;  // Allocations less releases.
    uint32_t chunk = 0;   // Its heap's last to mention it.
    // Of the latest allocation.
    uint64_t bytes = 0;
    uint32_t stack = 0;
    uint32_t thread = 0;
    std::unique_ptr<OwnedContext> context;
  };
  using Addresses = absl::flat_hash_map<uint64_t, Address>;

  struct Heap {
    void ForgetFreed();

    Addresses addresses;
    uint32_t chunks = 0;
    size_t forget_at = 0;  // A size of `addresses`.
    ChunkOrigin last;      // Of the chunk that ends last.
  };

  Addresses chunk_;
  std::map<uint32_t, Heap> heaps_;
  bool chunk_allocates_ = false;
  bool has_raw_sizes_ = false;
  bool has_releases_ = false;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_UNFREED_BLOCKS_H_
