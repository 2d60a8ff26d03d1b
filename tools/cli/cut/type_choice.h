#ifndef JFRW_TOOLS_CLI_CUT_TYPE_CHOICE_H_
#define JFRW_TOOLS_CLI_CUT_TYPE_CHOICE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace jfrw::cli {

// The number of events of each type that a recording declares.
using EventCounts = std::map<std::string, uint64_t, std::less<>>;

// What --events and --drop leave of a recording's types.
struct TypeChoice {
  // Without `events`, every type is wanted. A pattern that matches no declared
  // type is an error that lists what there is.
  static absl::StatusOr<TypeChoice> Of(const EventCounts& counts,
                                       const std::vector<std::string>& events,
                                       const std::vector<std::string>& drop);

  std::set<std::string, std::less<>> kept;
  std::vector<std::string> notes;  // For the user.
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_CUT_TYPE_CHOICE_H_
