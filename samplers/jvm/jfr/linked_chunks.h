#ifndef JFRW_SAMPLERS_JVM_JFR_LINKED_CHUNKS_H_
#define JFRW_SAMPLERS_JVM_JFR_LINKED_CHUNKS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace jfrw::jvm {

// Hard links to finished chunks of the JDK's repository, in a folder that only
// this user can enter. They outlast the JDK's deletion of its own names, and
// take no space until then. The destructor removes them.
class LinkedChunks {
 public:
  // The folder's name starts with `prefix`. `end_ticks` is the JDK's clock at
  // the end of the last chunk. A chunk that no longer exists is counted.
  static absl::StatusOr<std::shared_ptr<const LinkedChunks>> Create(
      const std::string& prefix, const std::vector<std::string>& chunks,
      int64_t end_ticks);

  LinkedChunks(const LinkedChunks&) = delete;
  LinkedChunks& operator=(const LinkedChunks&) = delete;
  ~LinkedChunks();

  const std::string& folder() const { return folder_; }
  // Oldest first, with one chunk each.
  const std::vector<std::string>& files() const { return files_; }
  int64_t end_ticks() const { return end_ticks_; }
  size_t missing() const { return missing_; }

 private:
  LinkedChunks(std::string folder, int64_t end_ticks)
      : folder_(std::move(folder)), end_ticks_(end_ticks) {}

  const std::string folder_;
  const int64_t end_ticks_;
  std::vector<std::string> files_;
  size_t missing_ = 0;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JFR_LINKED_CHUNKS_H_
