// What happens to a file that has the name of a new recording.
#ifndef JFRW_SESSION_OUTPUT_CLAIM_H_
#define JFRW_SESSION_OUTPUT_CLAIM_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/descriptor.h"
#include "base/descriptor_thread.h"

namespace jfrw::session {

// Fails if `path` holds anything but a recording or an empty file.
absl::Status CheckReplaceable(const std::string& path);

// Whether a process is still recording to the file. Opens a descriptor.
bool IsBeingWritten(const std::string& path);

// Lets a later claim replace the recording at `path`, which has no samples,
// without keeping it.
void MarkAsEmpty(const std::string& path);

// Reserves the path of a recording or a dump. Other claims in the same folder
// wait while this one exists, so put the file in place before destroying it.
class OutputClaim {
 public:
  // Refuses what CheckReplaceable() does, and moves an earlier recording aside.
  // Takes another name if a running recording has this one, or if it is
  // `generated` and any file has it. A stream's path is left as it is. A name
  // that no other process can want is not `contested`, and waits for no other
  // claim.
  static absl::StatusOr<std::unique_ptr<OutputClaim>> Make(
      const std::string& path, bool generated, bool contested = true);

  // Puts the earlier recording back, unless Keep() was called.
  ~OutputClaim();

  // Where to write.
  const std::string& path() const { return path_; }
  // Where the earlier recording is now, or empty.
  const std::string& aside_path() const { return aside_; }
  // Whether a running recording has the name that was asked for.
  bool was_in_use() const { return was_in_use_; }

  // Call it once the new file is in place. Deletes the earlier recordings that
  // are no longer worth keeping.
  void Keep();

 private:
  explicit OutputClaim(std::string path) : path_(std::move(path)) {}

  // These run on `thread_`.
  absl::Status Take(bool generated, bool contested);
  absl::Status MoveAside();

  std::string path_;
  std::string resolved_;  // Absolute, and not a symbolic link.
  std::string aside_;
  bool was_in_use_ = false;
  bool kept_ = false;
  std::unique_ptr<internal::DescriptorThread> thread_;  // Null for a stream.
  internal::Descriptor locked_folder_;
};

}  // namespace jfrw::session

#endif  // JFRW_SESSION_OUTPUT_CLAIM_H_
