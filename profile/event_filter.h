#ifndef JFRW_PROFILE_EVENT_FILTER_H_
#define JFRW_PROFILE_EVENT_FILTER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profile/event.h"
#include "profile/filter.h"
#include "profile/profile.h"

namespace jfrw::profile {

// Applies the kinds of filter that need only the event itself: its time, its
// thread and its stack. The profile may still grow.
class EventFilter {
 public:
  EventFilter(const Profile& profile, const Filter& filter, Period range);

  // Of an event that is partly in the range, it leaves that part.
  bool Keeps(Event& event) { return is_off_ || Check(event); }

  // These take indexes of the profile's threads and stacks.
  bool KeepsThread(uint32_t thread);
  bool KeepsStack(uint32_t stack);

  // Adds the counts, and the values that matched nothing.
  void Report(FilterOutcome& outcome) const;

 private:
  struct Pattern {
    std::string flag;
    std::string glob;  // In lower case.
    bool has_matched = false;
  };
  struct Matches {
    bool included = false;
    bool excluded = false;
  };

  static bool MatchesAny(std::vector<Pattern>& patterns, std::string_view text);
  bool Check(Event& event);
  bool Clip(Event& event) const;
  Matches OfMethod(uint32_t method);

  const Profile& profile_;
  const Period range_;
  const bool is_off_;
  std::vector<Pattern> threads_;
  std::vector<Pattern> includes_;
  std::vector<Pattern> excludes_;
  std::vector<std::optional<bool>> by_thread_;
  std::vector<std::optional<bool>> by_stack_;
  std::vector<std::optional<Matches>> by_method_;
  uint64_t in_range_ = 0;
  uint64_t on_threads_ = 0;
  uint64_t with_stacks_ = 0;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_EVENT_FILTER_H_
