#ifndef JFRW_PROFILE_REWRITE_EVENT_COPIER_H_
#define JFRW_PROFILE_REWRITE_EVENT_COPIER_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "jfr_format/builder/chunk_builder.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/rewrite/event_roles.h"
#include "profile/rewrite/options.h"
#include "profile/rewrite/value_copier.h"

namespace jfrw::rewrite {

// What to take from one input, by the names of event types.
struct TypeFilter {
  absl::flat_hash_set<std::string_view> kept;
  // Only another input supplies these, so this one's settings for them would
  // misdescribe the output.
  absl::flat_hash_set<std::string_view> supplied_by_others;
};

// Copies the chosen events of one input chunk into the open output chunk.
class EventCopier {
 public:
  struct Choice {
    const Options& options;
    const TypeFilter& types;
    TimeRange ticks;  // The options' range on the chunk's clock.
    Descriptions descriptions;
    TickMap clock;
  };

  EventCopier(const format::Chunk& chunk, const Choice& choice,
              ValueCopier& values, format::ChunkBuilder& builder)
      : chunk_(chunk), choice_(choice), values_(values), builder_(builder) {}

  // Returns how many it copied. If the options can overwrite, the builder's
  // events go to `output` as they add up.
  absl::StatusOr<uint64_t> CopyAll(format::ChunkBuilder::Output output);

 private:
  // What to do with the events of one type.
  struct Handler {
    TypePlan* plan = nullptr;  // Null if they are dropped.
    EventTimes times;
    bool is_description = false;
    bool is_setting = false;
    Options::EventTest keeps;
    int context_size_field = -1;     // In the output's type.
    std::vector<int> string_fields;  // Those to offer for replacement.
  };

  Handler MakeHandler(const format::Type& type);
  bool Copy(const Handler& handler, const format::ReadValue& event);
  bool CutBatch(BatchFields fields, TimeRange time,
                const format::ReadValue& event);
  bool MapSetting(const format::Type& type, const format::ReadValue& event);
  void ReplaceTexts(const Handler& handler, const format::ReadValue& event);
  void ReplaceNumber(int field, int64_t value);

  const format::Chunk& chunk_;
  const Choice choice_;
  ValueCopier& values_;
  format::ChunkBuilder& builder_;

  absl::flat_hash_set<const char*> settings_outside_;
  std::vector<Replacement> replacements_;  // For the current event.
};

}  // namespace jfrw::rewrite

#endif  // JFRW_PROFILE_REWRITE_EVENT_COPIER_H_
