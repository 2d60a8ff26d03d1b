#ifndef JFRW_TOOLS_CLI_PUSH_FOLLOWER_H_
#define JFRW_TOOLS_CLI_PUSH_FOLLOWER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "tools/cli/push/chunk_slicer.h"
#include "tools/cli/push/places.h"
#include "tools/cli/push/sender.h"
#include "tools/cli/push/shutdown.h"

namespace jfrw::cli {

// Sends what is new in a repository, run by run, and saves its place after
// each upload.
class Follower {
 public:
  struct Options {
    std::string repository;
    std::string state_folder;  // Empty for the repository's.
    std::string destination;   // Tells this follower's place from another's.
  };

  Follower(Options options, Sender& sender, Shutdown& shutdown)
      : options_(std::move(options)), sender_(sender), shutdown_(shutdown) {}

  // Until `shutdown` asks for the end, and then what is left.
  absl::Status Follow();
  // Only what is there now.
  absl::Status CatchUp();
  // Notes the runs that are there now, so that the loss of one is reported. For
  // the waits of an upload that either of those makes.
  void NoteRuns();

  // Chunks that were deleted first, or that could not be read.
  uint64_t lost_chunks() const { return lost_chunks_; }

 private:
  // What is not saved about a run: its file with the place's serial.
  struct Current {
    std::unique_ptr<ChunkSlicer> slicer;
    std::string open_path;  // Its name while it is being written.
    absl::Duration next_read = -absl::InfiniteDuration();  // An Uptime().
    int64_t orphan_version = 0;  // When it was last modified, once all is sent.
    int failed_reads = 0;
  };
  using Listing = std::map<std::string, std::set<uint64_t>>;  // By run.

  absl::Status Pass(bool is_eager);
  std::optional<Listing> List();
  absl::Status OpenPlaces();
  void AddPlaces(const Listing& listing);
  absl::Status SendRun(const std::string& run,
                       const std::set<uint64_t>& serials, bool is_eager);
  absl::Status Open(const std::string& run, uint64_t serial, Current& current);
  absl::StatusOr<bool> SendFile(const std::string& run, Place& place,
                                Current& current, bool is_eager);
  absl::Status SendSlices(Place& place, ChunkSlicer& slicer,
                          absl::Status& reading);
  void ForgetDeletedRuns(const Listing& listing);
  void Save();
  void SayOnce(const std::string& message);

  const Options options_;
  Sender& sender_;
  Shutdown& shutdown_;
  std::optional<Places> places_;  // Once the repository exists.
  std::map<std::string, Current> current_;
  bool has_live_run_ = false;  // In the last pass.
  bool has_unread_file_ = false;
  bool has_read_ = false;  // Since memory was last released.
  uint64_t lost_chunks_ = 0;
  std::set<std::string> said_;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_FOLLOWER_H_
