#ifndef JFRW_PROFILE_CHUNK_INDEX_H_
#define JFRW_PROFILE_CHUNK_INDEX_H_

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/numeric/int128.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/filter.h"

namespace jfrw::profile {

inline constexpr std::string_view kProcessType = "jfrw.Process";
inline constexpr std::string_view kJvmType = "jdk.JVMInformation";
inline constexpr std::string_view kPauseType = "jdk.GCPhasePause";

// The part of reading a chunk that needs no other chunk, so that any thread can
// do it. It is valid for as long as the chunk.
class ChunkIndex {
 public:
  struct Description {
    const format::Type* type;
    format::ReadValue value;
  };

  // Inside format::ReadChunk(). With `lines`, those tell stacks apart.
  ChunkIndex(const format::Chunk& chunk, bool lines);

  // Whether a chunk has an event that counts in `range`. It needs no constants.
  static bool Matters(const format::Chunk& chunk, Period range);

  // Whether events of `type` say how to read the others: settings, and who
  // wrote the chunk.
  static bool IsDescription(std::string_view type);

  // Of each type that has events.
  const std::vector<std::pair<const format::Type*, uint64_t>>& counts() const {
    return counts_;
  }
  // In file order.
  const std::vector<Description>& descriptions() const { return descriptions_; }

  // A hash of the names in the stack at a position of the stacks' table, which
  // is the same in every chunk. 0 if there is none.
  absl::uint128 StackHash(size_t position) const {
    return position < stack_hashes_.size() ? stack_hashes_[position] : 0;
  }

 private:
  std::vector<std::pair<const format::Type*, uint64_t>> counts_;
  std::vector<Description> descriptions_;
  std::vector<absl::uint128> stack_hashes_;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_CHUNK_INDEX_H_
