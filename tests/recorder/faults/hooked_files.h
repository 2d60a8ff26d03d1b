#ifndef JFRW_TESTS_RECORDER_FAULTS_HOOKED_FILES_H_
#define JFRW_TESTS_RECORDER_FAULTS_HOOKED_FILES_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"
#include "recorder/sinks/file.h"

namespace jfrw::test {

// Real files, whose writes go through a test's hooks on the output thread.
class HookedFiles : public internal::FileSystem {
 public:
  using File = internal::File;
  struct Hooks {
    // Runs instead of `real.WriteAt()`.
    std::function<absl::Status(File& real, uint64_t offset, std::string_view)>
        write;
    std::function<void()> after_truncate = [] {};
    std::function<void()> on_sync = [] {};
  };

  explicit HookedFiles(Hooks hooks) : hooks_(std::move(hooks)) {}

  absl::StatusOr<std::unique_ptr<File>> Create(
      const std::string& path) override {
    JFRW_ASSIGN_OR_RETURN(auto real, internal::RealFileSystem()->Create(path));
    return std::make_unique<HookedFile>(std::move(real), hooks_);
  }

 private:
  class HookedFile : public File {
   public:
    HookedFile(std::unique_ptr<File> real, Hooks hooks)
        : real_(std::move(real)), hooks_(std::move(hooks)) {}

    absl::Status WriteAt(uint64_t offset, std::string_view bytes) override {
      return hooks_.write(*real_, offset, bytes);
    }
    absl::Status Truncate(uint64_t size) override {
      JFRW_RETURN_IF_ERROR(real_->Truncate(size));
      hooks_.after_truncate();
      return absl::OkStatus();
    }
    // No test simulates power loss, and syncing is slow.
    absl::Status Sync() override {
      hooks_.on_sync();
      return absl::OkStatus();
    }
    absl::Status Publish() override { return real_->Publish(); }
    absl::Status Rename(const std::string& path) override {
      return real_->Rename(path);
    }
    absl::Status Read(uint64_t begin, uint64_t end,
                      internal::ByteConsumer consume) override {
      return real_->Read(begin, end, consume);
    }

   private:
    const std::unique_ptr<File> real_;
    const Hooks hooks_;
  };

  const Hooks hooks_;
};

}  // namespace jfrw::test

#endif  // JFRW_TESTS_RECORDER_FAULTS_HOOKED_FILES_H_
