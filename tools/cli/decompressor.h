#ifndef JFRW_TOOLS_CLI_DECOMPRESSOR_H_
#define JFRW_TOOLS_CLI_DECOMPRESSOR_H_

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"

namespace jfrw::cli {

// Turns a file's bytes into a recording's, piece by piece, so that a file that
// was cut off still gives all that it holds.
class Decompressor {
 public:
  // `in` must have this much unless the file ends first. A zip header fits.
  static constexpr size_t kLookahead = size_t{256} << 10;

  // For zstd, gzip, zip or lz4, by the file's first bytes. Otherwise it copies.
  static std::unique_ptr<Decompressor> For(std::string_view start);

  virtual ~Decompressor() = default;

  // Takes bytes off the front of `in`, and returns how many it put in `out`. It
  // makes no progress only at the end of the input. DataLoss carries the
  // compression library's message.
  virtual absl::StatusOr<size_t> Step(std::string_view& in,
                                      std::span<char> out) = 0;

  // Whether the file may end after the last step that did anything.
  virtual bool at_boundary() const = 0;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_DECOMPRESSOR_H_
