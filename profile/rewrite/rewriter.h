// Rewrites recordings from any writer. See docs/rewriting.md.
#ifndef JFRW_PROFILE_REWRITE_REWRITER_H_
#define JFRW_PROFILE_REWRITE_REWRITER_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "profile/rewrite/input.h"    // IWYU pragma: export
#include "profile/rewrite/options.h"  // IWYU pragma: export

namespace jfrw::rewrite {

struct Survey;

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

// The same, for a caller that needed the survey of `inputs` to choose options.
absl::StatusOr<Totals> Rewrite(std::span<const Input> inputs,
                               const Survey& survey, const Options& options,
                               Output output) noexcept;

}  // namespace jfrw::rewrite

#endif  // JFRW_PROFILE_REWRITE_REWRITER_H_
