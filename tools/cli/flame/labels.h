#ifndef JFRW_TOOLS_CLI_FLAME_LABELS_H_
#define JFRW_TOOLS_CLI_FLAME_LABELS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "profile/profile.h"

namespace jfrw::cli {

// As "[main tid=42]".
std::string ThreadLabel(const profile::Profile& profile, uint32_t thread);

// OutOfRange, for the file `source`. A small file can use one long name in any
// number of methods and stacks.
absl::Status PastLimit(std::string_view source, std::string_view what);

// The names of a profile's frames as they are drawn. Equal names have equal
// ranks, and ranks are in the order of the names.
class Labels {
 public:
  // With `for_collapsed`, escapes what would end a frame or a line. Refuses a
  // profile whose names are too long in all, for the file `source`.
  static absl::StatusOr<Labels> Of(const profile::Profile& profile,
                                   bool for_collapsed, std::string_view source);

  size_t size() const { return texts_.size(); }
  std::string_view text(uint32_t rank) const { return texts_[rank]; }

  // It ends in ":LINE" if the frame has a line.
  uint32_t OfFrame(uint32_t frame) const { return frames_[frame]; }
  uint32_t OfMethod(uint32_t method) const { return methods_[method]; }
  uint32_t OfThread(uint32_t thread) const { return threads_[thread]; }
  // Of the frame that we add at the root of a stack that lacks one.
  uint32_t OfMissingRoot(const profile::Profile::Stack& stack) const {
    return stack.truncated ? truncated_ : no_stack_;
  }

 private:
  std::vector<std::string> texts_;  // By rank.
  std::vector<uint32_t> frames_;    // These are ranks.
  std::vector<uint32_t> methods_;
  std::vector<uint32_t> threads_;
  uint32_t truncated_ = 0;
  uint32_t no_stack_ = 0;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_FLAME_LABELS_H_
