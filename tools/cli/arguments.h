#ifndef JFRW_TOOLS_CLI_ARGUMENTS_H_
#define JFRW_TOOLS_CLI_ARGUMENTS_H_

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace jfrw::cli {

// The words after a command's name. A command takes out its flags, then asks
// for the rest. Mistakes in usage are InvalidArgument.
class Arguments {
 public:
  using Names = std::initializer_list<std::string_view>;

  explicit Arguments(std::vector<std::string> words);

  bool TakeFlag(Names names);
  // "-o VALUE" or "--output=VALUE". Nothing if it is not there.
  absl::StatusOr<std::optional<std::string>> TakeValue(Names names);
  // The same for a flag that may be repeated.
  absl::StatusOr<std::vector<std::string>> TakeValues(Names names);

  // What is left, which must have no flag in it.
  absl::StatusOr<std::vector<std::string>> Operands() const;
  // What is left must be one word, which `what` names in an error.
  absl::StatusOr<std::string> OnlyOperand(std::string_view what) const;

  std::vector<std::string>& words() { return words_; }
  // What follows "--", if that is there.
  const std::optional<std::vector<std::string>>& tail() const { return tail_; }

 private:
  using Flags = std::vector<std::pair<std::string, std::string>>;

  // Each name as it was written, and its value.
  absl::StatusOr<Flags> Take(Names names);

  std::vector<std::string> words_;
  std::optional<std::vector<std::string>> tail_;
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view help;                   // Usage, flags and examples.
  absl::StatusOr<int> (*run)(Arguments&);  // Returns the exit status.
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_ARGUMENTS_H_
