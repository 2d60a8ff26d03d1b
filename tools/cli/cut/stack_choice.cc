#include "tools/cli/cut/stack_choice.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/status.h"
#include "profile/chunk_index.h"
#include "profile/context_decoder.h"
#include "profile/rewrite/event_roles.h"
#include "profile/rewrite/read_input.h"
#include "profile/rewrite/selection.h"
#include "profile/views.h"
#include "tools/cli/filter_flags.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {

rewrite::Options::EventTest StackChoice::TestFor(const format::Type& type) {
  const bool judges_stacks =
      !filter_.includes.empty() || !filter_.excludes.empty();
  const int thread = filter_.threads.empty()
                         ? -1
                         : std::max(type.IndexOf("eventThread"),
                                    type.IndexOf("sampledThread"));
  const int stack = judges_stacks ? type.IndexOf("stackTrace") : -1;
  if ((thread < 0 && stack < 0) || rewrite::DescriptionBit(type.name) != 0 ||
      rewrite::IsBookkeeping(type.name) || type.name == profile::kFreeType ||
      type.name == profile::kPauseType || type.name == profile::kSpanType)
    return nullptr;
  const bool meets_every_kind = (thread >= 0 || filter_.threads.empty()) &&
                                (stack >= 0 || !judges_stacks);
  const profile::EventSource* const source = profile::FindSource(type.name);
  const bool has_class = source != nullptr &&
                         profile::ViewListing(*source).class_is_leaf &&
                         !source->group_class_field.empty();
  return [=, this](const format::ReadValue& event) {
    profile::FilterOutcome& counts = names_.filter;
    ++counts.in_range;
    if (thread >= 0 && !judge_.KeepsThread(interner_.Thread(event.At(thread))))
      return false;
    ++counts.on_threads;
    if (stack >= 0) {
      uint32_t index = interner_.Stack(event.At(stack));
      if (has_class) {
        const format::ReadValue holder =
            source->group_struct_field.empty()
                ? event
                : event[source->group_struct_field];
        index = interner_.WithLeafClass(
            index,
            interner_.ObjectClassName(holder[source->group_class_field]));
      }
      if (!judge_.KeepsStack(index)) return false;
    }
    counts.with_stacks += meets_every_kind ? 1 : 0;
    return true;
  };
}

absl::Status StackChoice::Check(const rewrite::Input& input,
                                rewrite::TimeRange range) {
  const auto search = [&](const format::Chunk& chunk) {
    StartChunk(chunk);
    const rewrite::TimeRange ticks = rewrite::TicksIn(range, chunk.time());
    absl::flat_hash_map<
        const format::Type*,
        std::pair<rewrite::Options::EventTest, rewrite::EventTimes>>
        tests;
    chunk.ForEachEvent(
        [&](const format::Type& type, const format::ReadValue& event) {
          if (!tests.contains(&type))
            tests.try_emplace(&type, TestFor(type), rewrite::EventTimes(type));
          const auto& [test, times] = tests.at(&type);
          if (test && times(event).Overlaps(ticks)) test(event);
        });
  };
  const absl::Status status =
      rewrite::ReadInput(input, [&](std::string_view bytes, uint64_t offset) {
        JFRW_RETURN_IF_ERROR(format::ReadChunk(bytes, offset, search));
        return names_.filter.with_stacks > 0 ? absl::CancelledError()
                                             : absl::OkStatus();
      });
  if (absl::IsCancelled(status)) return absl::OkStatus();
  JFRW_RETURN_IF_ERROR(status);
  return CheckFilter(filter_, names_, input.name);
}

void StackChoice::WarnOfUnmatched() const {
  profile::FilterOutcome outcome;
  judge_.Report(outcome);
  for (const std::string& flag : outcome.unmatched)
    Say(flag + " matches nothing");
}

}  // namespace jfrw::cli
