#ifndef JFRW_SESSION_PROCESS_TREE_H_
#define JFRW_SESSION_PROCESS_TREE_H_

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace jfrw::session {

// What `jfrw record -- COMMAND` tells the command's processes, in an item of
// JFRW_OPTIONS, so that it can join their recordings.
struct ProcessTree {
  // Nothing if `item` is of another kind.
  static std::optional<ProcessTree> FromItem(std::string_view item);
  std::string ToItem() const;

  // An absolute path. It gets every recording but that of the first process's
  // last program.
  std::string folder;
  // When every process stops recording.
  std::chrono::steady_clock::time_point deadline =
      std::chrono::steady_clock::time_point::max();
};

}  // namespace jfrw::session

#endif  // JFRW_SESSION_PROCESS_TREE_H_
