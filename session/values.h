// The values of options. Letter case and spaces do not matter. An error is the
// end of a sentence that starts with the option and its value.
#ifndef JFRW_SESSION_VALUES_H_
#define JFRW_SESSION_VALUES_H_

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace jfrw::session {

// A number, which may have a fraction, and a unit from ns to d. The default
// unit is `bare`. Where that is below a second, "m" is refused as ambiguous.
absl::StatusOr<std::chrono::nanoseconds> ParseTime(
    std::string_view text, std::chrono::nanoseconds bare,
    std::chrono::nanoseconds least, std::chrono::nanoseconds most);

// Bytes, with an optional k, m or g (powers of 1024).
absl::StatusOr<uint64_t> ParseSize(std::string_view text, uint64_t least,
                                   uint64_t most);

absl::StatusOr<uint64_t> ParseCount(std::string_view text, uint64_t least,
                                    uint64_t most);

// A number, or a name such as "PROF" or "SIGRTMAX-4".
absl::StatusOr<int> ParseSignal(std::string_view text);

// "true", "yes" and "on", or their opposites.
absl::StatusOr<bool> ParseSwitch(std::string_view text);

// Replaces %p with the process id, %t with the local time and %% with %.
absl::StatusOr<std::string> ExpandPath(std::string_view pattern, int64_t pid);

// Whether processes that expand `pattern` get different paths.
bool HasPid(std::string_view pattern);

// Whether `pattern` has %t, and so is meant to give a new name each time.
bool HasTime(std::string_view pattern);

}  // namespace jfrw::session

#endif  // JFRW_SESSION_VALUES_H_
