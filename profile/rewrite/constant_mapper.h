#ifndef JFRW_PROFILE_REWRITE_CONSTANT_MAPPER_H_
#define JFRW_PROFILE_REWRITE_CONSTANT_MAPPER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "jfr_format/builder/chunk_builder.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/rewrite/thread_directory.h"
#include "profile/rewrite/value_copier.h"

namespace jfrw::rewrite {

// Gives threads their ids in the output. The first thread to have a tid gets it
// as its id, because async-profiler's converter prints the id as the tid.
class ThreadIds {
 public:
  // Nothing if the thread must take an id above kLargestTid.
  std::optional<format::ConstantId> Claim(const ThreadIdentity& thread,
                                          std::string_view key);

 private:
  absl::flat_hash_map<format::ConstantId, size_t> key_hashes_;  // By tid.
};

// Copies the constants that one input chunk's events use into the open output
// chunk. Equal constants other than stacks get one id, in all chunks and from
// all inputs.
class ConstantMapper {
 public:
  // Once for each builder.
  static void ReserveIds(const format::TypeSet& types,
                         format::ChunkBuilder& builder);

  ConstantMapper(const format::Chunk& chunk, const ThreadDirectory& threads,
                 int process, ThreadIds& thread_ids, ValueCopier& copier,
                 format::ChunkBuilder& builder);

  // Empties the copier's unmapped(), and maps all that those refer to. Chains
  // may be of any length, and circular.
  void MapPending();

  // async-profiler's converter decides how to name frames by which frame types
  // a chunk lists, used or not.
  void MapAllFrameTypes();

 private:
  using Slot = TypePlan::Slot;

  // A constant that waits for those that it refers to.
  struct Open {
    ValueCopier::Reference reference;
    size_t first_dependency;  // In the copier's unmapped().
    std::vector<Replacement> replacements;
  };

  void Begin(ValueCopier::Reference reference);
  bool TryToWrite(const Open& constant);
  std::optional<format::ChunkBuilder::Constant> IdByName(Open& constant);
  format::ChunkBuilder::Constant ThreadId(
      const TypePlan& type, const format::ReadValue& value,
      std::vector<Replacement>& replacements);
  format::ChunkBuilder::Constant Fixed(uint64_t type, format::ConstantId id);

  const format::Chunk& chunk_;
  const ThreadDirectory& threads_;
  const int process_;
  ThreadIds& thread_ids_;
  ValueCopier& copier_;
  format::ChunkBuilder& builder_;

  std::vector<Open> open_;  // Each refers to the next.
  // The types and ids written that the builder did not choose.
  absl::flat_hash_set<std::pair<uint64_t, format::ConstantId>> fixed_;
  format::ByteBuffer value_;
};

}  // namespace jfrw::rewrite

#endif  // JFRW_PROFILE_REWRITE_CONSTANT_MAPPER_H_
