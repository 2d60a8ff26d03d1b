#ifndef JFRW_RECORDER_SINKS_REPOSITORY_SINK_H_
#define JFRW_RECORDER_SINKS_REPOSITORY_SINK_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/wakeup.h"
#include "recorder/options.h"
#include "recorder/sinks/chunk_index.h"
#include "recorder/sinks/earlier_runs.h"
#include "recorder/sinks/file.h"
#include "recorder/sinks/follower_watch.h"
#include "recorder/sinks/repository_file.h"
#include "recorder/sinks/repository_names.h"
#include "recorder/sinks/run_lock.h"
#include "recorder/sinks/sink.h"

namespace jfrw::internal {

// One file for each chunk, of which the newest grows at each flush. The names
// are a prefix that no other recorder has and a serial number, so two numbers
// describe all the files that we hold.
class RepositorySink : public Sink {
 public:
  // `chunk_each_flush` says that no chunk lasts beyond a flush.
  RepositorySink(RepositoryOutput output, RepositoryFile::Options file_options,
                 bool chunk_each_flush, std::shared_ptr<FileSystem> files);

  absl::Status Open(format::Segment& first) override;
  absl::Status Append(format::Segment& segment) override;
  absl::Status Finish(bool sync) override;
  std::optional<Interruption> Inspect() override;
  absl::Status Restart(format::Segment& first) override;
  bool Maintain() override;
  std::optional<format::ChunkTime> EarlierChunk() override { return earlier_; }
  // Leaves out the open chunk.
  absl::Status Copy(std::chrono::nanoseconds last,
                    ByteConsumer consume) override;
  bool Owns(const std::string& path) const override;

  // The bytes of this run's finished files that have expired, and that remain.
  uint64_t expired_size() const { return written_size_ - total_size_; }
  uint64_t retained_size() const { return total_size_; }

 private:
  std::string PathOf(uint64_t serial, bool is_open = false) const;
  absl::Status Write(format::Segment& segment);
  absl::Status EndChunk();
  void DropChunk();
  bool RecreateFolder();  // False unless it was gone.

  // Deletes from the oldest file on, until the limits hold or one finished file
  // of this run is left.
  void Expire();
  // Deletes what the limits ask for among earlier runs' files up to `modified`.
  void ExpireEarlierRuns(int64_t modified);
  void ReadEarlierRuns(std::chrono::milliseconds time_limit);
  bool IsTooLarge(uint64_t of_earlier_runs) const;
  bool IsTooOld(int64_t modified) const;
  void Recount();

  const RepositoryOutput output_;
  const RepositoryFile::Options file_options_;
  const bool chunk_each_flush_;
  const std::shared_ptr<FileSystem> files_;
  std::string folder_;  // An absolute path that ends in a slash.
  ChunkName name_;
  std::optional<RunLock> lock_;
  std::optional<format::ChunkTime> earlier_;
  std::optional<EarlierRuns> earlier_runs_;  // If the folder is exclusive.

  std::unique_ptr<RepositoryFile> open_;   // Of chunk `next_`, if it has begun.
  std::unique_ptr<RepositoryFile> ended_;  // Kept for its lock, until the next.
  bool is_appended_ = false;  // `open_` has the segment of a call that failed.
  bool is_dropping_ = false;  // Until Restart().

  std::optional<FollowerWatch> watch_;
  // Until then, another program is taken to be collecting the files.
  SteadyClock::time_point collected_until_ = SteadyClock::time_point::min();
  bool wants_chunk_ends_ = false;

  ChunkIndex index_;
  uint64_t oldest_ = 0;
  uint64_t next_ = 0;
  uint64_t written_size_ = 0;
  uint64_t total_size_ = 0;
  bool overcounted_ = false;  // Another program has removed one of our files.
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_REPOSITORY_SINK_H_
