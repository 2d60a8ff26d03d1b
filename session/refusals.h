// What async-profiler has and we do not, and what to use here.
#ifndef JFRW_SESSION_REFUSALS_H_
#define JFRW_SESSION_REFUSALS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace jfrw::session {

// How the user writes options: "lock=1ms" or "--lock 1ms".
enum class Spelling : uint8_t { kOption, kFlag };

// What to do in place of one of async-profiler's actions, output formats or
// options, as the end of a sentence. Nothing for any other name. Letter case
// and dashes in `name` do not matter.
std::optional<std::string> AdviceFor(std::string_view name, Spelling spelling);

}  // namespace jfrw::session

#endif  // JFRW_SESSION_REFUSALS_H_
