// Which of the processes that inherit JFRW_OPTIONS writes where.
#ifndef JFRW_TOOLS_PRELOAD_LINEAGE_H_
#define JFRW_TOOLS_PRELOAD_LINEAGE_H_

#include <chrono>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "session/options.h"
#include "session/process_tree.h"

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

  struct Role {
    // When a recording that starts now must stop.
    std::chrono::steady_clock::time_point Deadline() const;

    session::Options options;  // With absolute paths, unique to the process.
    bool is_owner;             // The paths are those that the user gave.
    std::chrono::steady_clock::time_point tree_deadline;
  };

  // How the calling process records. An `attempt` after the first gets new
  // names. Nothing if it must not: children are left out, the tree's time is
  // up, or the output is a stream that another process or attempt has.
  absl::StatusOr<std::optional<Role>> RoleHere(int attempt) const;

  // In a tree, moves the owner's finished `file` among the other recordings, so
  // that the program which follows an exec does not take it for an old one.
  void MakeWayForNextProgram(const std::string& file) const;

 private:
  std::string text_;
  std::string owner_;
  std::string folder_;  // Where the owner started.
  std::optional<session::ProcessTree> tree_;
  bool inherited_ = false;
};

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_LINEAGE_H_
