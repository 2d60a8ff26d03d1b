#ifndef JFRW_PROFILE_REWRITE_READ_INPUT_H_
#define JFRW_PROFILE_REWRITE_READ_INPUT_H_

#include "absl/status/status.h"
#include "profile/rewrite/input.h"

namespace jfrw::rewrite {

// Thrown inside the rewriter for an input that is valid but too large.
struct LimitExceeded {
  const char* what;
};

// Lends each chunk of `input` to `use`, and turns what that throws into an
// error. An error about the input's content names the input.
absl::Status ReadInput(const Input& input, ChunkVisitor use);

}  // namespace jfrw::rewrite

#endif  // JFRW_PROFILE_REWRITE_READ_INPUT_H_
