// Which of the processes that inherit JFRW_OPTIONS writes where.
#ifndef JFRW_TOOLS_PRELOAD_LINEAGE_H_
#define JFRW_TOOLS_PRELOAD_LINEAGE_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "session/options.h"

namespace jfrw::preload {

// The first process to read the options owns the names in them. It adds an
// "owner=" item to the variable itself, so that every process that inherits the
// options inherits that too.
class Lineage {
 public:
  // Reads JFRW_OPTIONS, and adds the "owner=" item if it has none.
  static Lineage FromEnvironment();

  // Whether an earlier program has read these options.
  bool inherited() const { return inherited_; }

  // The options, with absolute paths that are unique to the calling process. An
  // `attempt` after the first gets new names. Nothing if the output is a
  // stream, and this process or attempt may not share it.
  absl::StatusOr<std::optional<session::Options>> OptionsHere(
      int attempt) const;

 private:
  std::string text_;
  std::string owner_;
  std::string folder_;  // Where the owner started.
  bool inherited_ = false;
};

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_LINEAGE_H_
