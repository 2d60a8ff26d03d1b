// Rewrites recordings from any writer. See docs/rewriting.md.
#ifndef JFRW_PROFILE_REWRITE_REWRITER_H_
#define JFRW_PROFILE_REWRITE_REWRITER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "profile/rewrite/input.h"

namespace jfrw::rewrite {

// The string fields of one event, valid during the call that lends it.
class EventStrings {
 public:
  // Empty if the field is null, missing or not a string.
  virtual std::string_view Get(std::string_view field) const = 0;

 protected:
  ~EventStrings() = default;
};

struct Options {
  // Whether to write the events of `type` from the input with this index. It
  // is asked for each type, not for each event. Unset keeps all.
  std::function<bool(size_t input, std::string_view type)> keep_type;

  // The text to write in place of a string field of an event, or nullopt to
  // keep it. `event` has the original texts. The old text is written only if
  // something else that is kept has it too.
  std::function<std::optional<std::string>(
      std::string_view type, std::string_view field, const EventStrings& event)>
      replace_text;
};

struct Totals {
  uint64_t events = 0;
  uint64_t chunks = 0;
  uint64_t bytes = 0;
};

// Gets the output in order, in pieces of any size.
using Output = absl::FunctionRef<absl::Status(std::string_view bytes)>;

// Writes the events of `inputs` as one recording, with one clock and one set of
// types, and only the constants that those events use. It holds one input
// chunk at a time, does not recurse on constants, and starts no thread.
//
// Fails with DataLoss for a damaged input, with Unimplemented for one past a
// limit, or with a callback's error. Discard the output then.
absl::StatusOr<Totals> Rewrite(std::span<const Input> inputs,
                               const Options& options, Output output) noexcept;

}  // namespace jfrw::rewrite

#endif  // JFRW_PROFILE_REWRITE_REWRITER_H_
