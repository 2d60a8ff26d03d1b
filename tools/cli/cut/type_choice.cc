#include "tools/cli/cut/type_choice.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "jfr_format/context_fields.h"
#include "jfr_format/standard_events.h"
#include "profile/context_decoder.h"
#include "profile/name_pattern.h"
#include "profile/profile.h"
#include "profile/rewrite/event_roles.h"
#include "profile/views.h"

namespace jfrw::cli {

namespace {

using Counts = std::map<std::string, uint64_t>;
using internal::Quote;

Counts Matching(const EventCounts& counts, std::string_view pattern) {
  Counts found;
  for (const auto& [type, count] : counts) {
    if (profile::MatchesEventType(pattern, type)) found.emplace(type, count);
  }
  return found;
}

Counts WithEvents(Counts counts) {
  std::erase_if(counts, [](const auto& entry) { return entry.second == 0; });
  return counts;
}

absl::Status NoMatch(const EventCounts& counts, std::string_view flag,
                     const std::string& pattern) {
  const Counts similar = WithEvents(Matching(counts, "*" + pattern + "*"));
  return absl::NotFoundError(absl::StrCat(
      flag, " ", Quote(pattern),
      " matches no event type, so nothing was written; ",
      similar.empty() ? "the recording has " : "it is part of ",
      profile::ListEvents(similar.empty() ? WithEvents(Matching(counts, "*"))
                                          : similar)));
}

// The types that any of `patterns` matches.
absl::StatusOr<Counts> MatchingAny(const EventCounts& counts,
                                   std::string_view flag,
                                   const std::vector<std::string>& patterns,
                                   std::vector<std::string>& notes) {
  Counts all;
  for (const std::string& pattern : patterns) {
    const Counts found = Matching(counts, pattern);
    // One command then serves recordings of older JDKs too.
    const auto is_match = [&](const std::string& type) {
      return profile::MatchesEventType(pattern, type);
    };
    if (found.empty() && (flag != "--drop" ||
                          std::ranges::none_of(StandardEventNames(), is_match)))
      return NoMatch(counts, flag, pattern);
    if (WithEvents(found).empty()) {
      notes.push_back(absl::StrCat(flag, " ", Quote(pattern),
                                   " matches only types that have no events"));
    }
    all.insert(found.begin(), found.end());
  }
  return all;
}

// Whether readers need the events of `type` to make sense of those of `wanted`.
bool IsNeededFor(std::string_view wanted, std::string_view type) {
  if (type == profile::kSpanType) return format::TakesContext(wanted);
  if (type == profile::kFreeType) return wanted == profile::kMallocType;
  // It tells one process's blocks and snapshots from another's.
  const profile::EventSource* const source = profile::FindSource(wanted);
  return type == "jdk.JVMInformation" && source != nullptr &&
         source->role != profile::EventRole::kSummed;
}

}  // namespace

absl::StatusOr<TypeChoice> TypeChoice::Of(
    const EventCounts& counts, const std::vector<std::string>& events,
    const std::vector<std::string>& drop) {
  TypeChoice choice;
  JFRW_ASSIGN_OR_RETURN(const Counts wanted,
                        MatchingAny(counts, "--events", events, choice.notes));
  JFRW_ASSIGN_OR_RETURN(const Counts dropped,
                        MatchingAny(counts, "--drop", drop, choice.notes));
  const auto is_needed = [&](std::string_view type) {
    return rewrite::IsBookkeeping(type) ||
           std::ranges::any_of(WithEvents(wanted), [&](const auto& entry) {
             return IsNeededFor(entry.first, type);
           });
  };
  std::vector<std::string_view> unasked;
  for (const auto& [type, count] : counts) {
    if (count == 0 || dropped.contains(type)) continue;
    if (!events.empty() && !wanted.contains(type)) {
      if (!is_needed(type)) continue;
      unasked.push_back(type);
    }
    choice.kept.insert(type);
  }
  const Counts gone = WithEvents(dropped);
  if (!gone.empty())
    choice.notes.push_back("dropped " + profile::ListEvents(gone));
  if (gone.contains(std::string(profile::kFreeType)) &&
      choice.kept.contains(std::string(profile::kMallocType))) {
    choice.notes.emplace_back(
        "without profiler.Free, readers cannot tell which blocks leaked");
  }
  if (!unasked.empty()) {
    choice.notes.push_back(absl::StrCat(
        "also kept ", absl::StrJoin(unasked, ", "),
        ", by which readers weigh the other events; --drop removes them"));
  }
  return choice;
}

}  // namespace jfrw::cli
