#ifndef JFRW_RECORDER_SINKS_REPOSITORY_TARGET_H_
#define JFRW_RECORDER_SINKS_REPOSITORY_TARGET_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "recorder/options.h"
#include "recorder/sinks/chunk_target.h"
#include "recorder/sinks/file.h"

namespace jfrw::internal {

// One file for each chunk. The names are a prefix that no other recorder has
// and a serial number, so two numbers describe all the files that we hold.
class RepositoryTarget : public ChunkTarget {
 public:
  RepositoryTarget(RepositoryOutput output, bool compressed,
                   std::shared_ptr<FileSystem> files)
      : output_(std::move(output)),
        suffix_(compressed ? ".jfr.zst" : ".jfr"),
        files_(std::move(files)) {}

  absl::Status Open(std::string_view placeholder) override;
  absl::Status Write(std::string_view chunk) override;
  absl::Status Finish(bool sync) override;
  std::optional<Interruption> Inspect() override;
  std::optional<format::ChunkTime> EarlierChunk() override { return earlier_; }
  absl::Status Copy(ByteConsumer consume) override;
  bool Owns(const std::string& path) const override;

  // The bytes of our files that have expired, and of those that remain.
  uint64_t expired_size() const { return written_size_ - total_size_; }
  uint64_t retained_size() const { return total_size_; }

 private:
  std::string PathOf(uint64_t serial) const;
  // Deletes from the oldest file on, until the limits hold or one is left.
  void Expire();
  void Recount();

  const RepositoryOutput output_;
  const std::string suffix_;
  const std::shared_ptr<FileSystem> files_;
  std::string folder_;  // An absolute path, as is the next.
  std::string prefix_;
  std::optional<format::ChunkTime> earlier_;
  uint64_t oldest_ = 0;
  uint64_t next_ = 0;
  uint64_t written_size_ = 0;
  uint64_t total_size_ = 0;
  bool overcounted_ = false;  // Another program has removed one of our files.
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_REPOSITORY_TARGET_H_
