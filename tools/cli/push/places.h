#ifndef JFRW_TOOLS_CLI_PUSH_PLACES_H_
#define JFRW_TOOLS_CLI_PUSH_PLACES_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/descriptor.h"
#include "tools/cli/push/progress.h"

namespace jfrw::cli {

// How far one run of a recorder has been sent.
struct Place {
  void MoveToFile(uint64_t next) {
    serial = next;
    begin = end = progress.samples = 0;
    has_ended = false;
  }

  uint64_t serial = 0;     // Of the first file that has not all been sent.
  uint64_t begin = 0;      // The offset of that file's first such slice.
  uint64_t end = 0;        // That slice's end once it is begun, and else 0.
  Progress progress;       // Within that slice.
  bool has_ended = false;  // Nothing more is expected of the run.
};

// The places in one repository for one destination, in a file that is replaced
// atomically. It is locked, so that no two processes send the same.
class Places {
 public:
  // `identity` names the repository and the destination. Only a hash of it is
  // written, as part of the file's name in `folder`.
  static absl::StatusOr<Places> Open(const std::string& folder,
                                     std::string_view identity);

  // By the start of a run's file names.
  std::map<std::string, Place>& by_run() { return by_run_; }

  // False if the run has a place already. It leaves the others where they are.
  bool Add(const std::string& run);

  absl::Status Save();

 private:
  absl::Status Lock();
  absl::Status Load();

  std::string stem_;  // The path without its extension.
  internal::Descriptor lock_;
  std::map<std::string, Place> by_run_;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_PLACES_H_
