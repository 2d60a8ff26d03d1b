#include "profile/chunk_index.h"

#include "absl/container/flat_hash_map.h"
#include "profile/context_decoder.h"
#include "profile/sample_router.h"
#include "profile/stack_hashes.h"
#include "profile/views.h"
#include "profile/wall_clock.h"

namespace jfrw::profile {

using format::ReadValue;
using format::Type;

bool ChunkIndex::IsDescription(std::string_view type) {
  return SampleRouter::IsSetting(type) || type == kProcessType ||
         type == kJvmType;
}

ChunkIndex::ChunkIndex(const format::Chunk& chunk, bool lines)
    : stack_hashes_(HashStacks(chunk, lines)) {
  absl::flat_hash_map<const Type*, std::pair<size_t, bool>> known;
  const Type* last_type = nullptr;
  std::pair<size_t, bool> last;  // Its place in `counts_`, and IsDescription().
  chunk.ForEachEvent([&](const Type& type, const ReadValue& value) {
    if (std::exchange(last_type, &type) != &type) {
      const auto [entry, is_new] = known.try_emplace(&type);
      if (is_new) {
        entry->second = {counts_.size(), IsDescription(type.name)};
        counts_.emplace_back(&type, 0);
      }
      last = entry->second;
    }
    ++counts_[last.first].second;
    if (last.second) descriptions_.push_back({&type, value});
  });
}

// An event is written after it has ended. What is freed or live, and how a span
// ends, shows only later.
bool ChunkIndex::Matters(const format::Chunk& chunk, Period range) {
  enum class Rule : uint8_t { kNever, kByItsStart, kAlways };
  const auto rule_of = [](std::string_view type) {
    const EventSource* const source = FindSource(type);
    if (source == nullptr)
      return type == kPauseType || type == kSpanType ? Rule::kByItsStart
                                                     : Rule::kNever;
    return source->role == EventRole::kSummed ? Rule::kByItsStart
                                              : Rule::kAlways;
  };
  absl::flat_hash_map<const Type*, Rule> rules;
  const WallClock clock(chunk.time());
  bool matters = false;
  chunk.ForEachEvent([&](const Type& type, const ReadValue& value) {
    const auto [rule, is_new] = rules.try_emplace(&type);
    if (is_new) rule->second = rule_of(type.name);
    matters = matters || rule->second == Rule::kAlways ||
              (rule->second == Rule::kByItsStart &&
               clock.TimeOf(value.At(0).Int()) < range.end);
  });
  return matters;
}

}  // namespace jfrw::profile
