#ifndef JFRW_PROFILE_NAME_PATTERN_H_
#define JFRW_PROFILE_NAME_PATTERN_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jfrw::profile {

// Whether all of `text` matches `glob`, in which '*' stands for any bytes and
// '?' for one.
bool MatchesGlob(std::string_view glob, std::string_view text);

// Whether it matches one of `globs`, which have commas between them.
bool MatchesAnyGlob(std::string_view globs, std::string_view text);

// Whether `pattern` matches an event type's qualified or simple name, in any
// letter case.
bool MatchesEventType(std::string_view pattern, std::string_view type);

// The patterns in `lists`, in which commas and white space separate them.
std::vector<std::string> SplitPatterns(std::span<const std::string> lists);

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_NAME_PATTERN_H_
