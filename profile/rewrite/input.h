#ifndef JFRW_PROFILE_REWRITE_INPUT_H_
#define JFRW_PROFILE_REWRITE_INPUT_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace jfrw::rewrite {

// Gets one whole, uncompressed chunk and its offset in its file.
using ChunkVisitor =
    absl::FunctionRef<absl::Status(std::string_view chunk, uint64_t offset)>;

// A recording to rewrite.
struct Input {
  std::string name;  // For error messages.

  // Lends each chunk in turn, and returns the first error, the visitor's
  // included. It is called more than once, and must give the same chunks.
  std::function<absl::Status(ChunkVisitor)> for_each_chunk;

  // Added to the wall time of its events, to correct a known clock offset.
  int64_t shift_nanos = 0;

  // Set it if the recording was cut short and its last chunk does not show it.
  bool cut_short = false;
};

}  // namespace jfrw::rewrite

#endif  // JFRW_PROFILE_REWRITE_INPUT_H_
