#include "samplers/perf_map/perf_map.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/descriptor_thread.h"
#include "base/libc.h"
#include "base/owning_process.h"
#include "base/process_start.h"
#include "base/status.h"
#include "clocks/posix_clock.h"

namespace jfrw {
namespace {

using internal::Descriptor;
using internal::SystemError;
using std::chrono::nanoseconds;

absl::StatusOr<bool> PredatesProcess(const struct stat& file) {
  JFRW_ASSIGN_OR_RETURN(const nanoseconds start, internal::ProcessStart());
  const nanoseconds file_age(internal::ReadNanos(CLOCK_REALTIME) -
                             internal::ToNanos(file.st_mtim));
  const nanoseconds own_age =
      nanoseconds(internal::ReadNanos(CLOCK_BOOTTIME)) - start;
  // File times come from the coarse clock, which lags by up to a tick.
  return file_age > own_age + std::chrono::milliseconds(10);
}

// Null if the file is safe to use as our map.
const char* ReasonToRefuse(const struct stat& file) {
  if (S_ISLNK(file.st_mode)) return "is a symbolic link";
  if (!S_ISREG(file.st_mode)) return "is not a regular file";
  if (file.st_nlink > 1) return "has a second hard link";
  return file.st_uid == geteuid() ? nullptr : "belongs to another user";
}

absl::Status CheckMapFile(const std::string& path, const struct stat& file) {
  const char* const objection = ReasonToRefuse(file);
  if (objection == nullptr) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the perf map ", path, " ", objection, "; remove it"));
}

absl::StatusOr<Descriptor> OpenMap(const std::string& path) {
  // The lstat() gives the better message, and keeps us from opening a FIFO.
  // Only the second check, of the open descriptor, is free of races.
  struct stat info{};
  if (lstat(path.c_str(), &info) == 0)
    JFRW_RETURN_IF_ERROR(CheckMapFile(path, info));
  Descriptor file(open(path.c_str(),
                       O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK |
                           O_NOCTTY | O_CLOEXEC,
                       0600));
  if (!file.valid() || fstat(file.get(), &info) != 0) {
    const int error = errno;
    return SystemError("cannot open the perf map " + path, error);
  }
  JFRW_RETURN_IF_ERROR(CheckMapFile(path, info));

  // Once we have written, skip the age check: a step of the wall clock could
  // make the file look old.
  static std::atomic<pid_t> opened_by{0};
  if (opened_by.load() != getpid() && info.st_size > 0) {
    JFRW_ASSIGN_OR_RETURN(const bool stale, PredatesProcess(info));
    if (stale && ftruncate(file.get(), 0) != 0) {
      const int error = errno;
      return SystemError("cannot empty the perf map " + path, error);
    }
  }
  opened_by.store(getpid());
  return file;
}

// Appends all of `line` or none of it, and returns errno or 0.
int AppendWhole(int fd, std::string_view line) {
  size_t written = 0;
  int error = 0;
  while (written < line.size() && error == 0) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        write(fd, line.data() + written, line.size() - written));
    if (count > 0) {
      written += count;
    } else {
      error = count < 0 ? errno : EIO;
    }
  }
  if (error != 0 && written > 0 &&
      ftruncate(fd, lseek(fd, 0, SEEK_CUR) - static_cast<off_t>(written)) != 0)
    return errno;
  return error;
}

}  // namespace

struct PerfMap::State {
  const internal::OwningProcess process;
  const std::string path = absl::StrCat("/tmp/perf-", getpid(), ".map");
  std::unique_ptr<internal::DescriptorThread> thread;
  // Only on that thread.
  std::optional<internal::HeldDescriptor> file;
  bool has_failed = false;
};

PerfMap::PerfMap(std::unique_ptr<State> state) : state_(std::move(state)) {}

PerfMap::~PerfMap() {
  if (state_->process.IsCurrent()) {
    state_->thread->Run([&] { state_->file.reset(); });
  } else {
    std::ignore = state_.release();  // A forked child has no thread to end.
  }
}

const std::string& PerfMap::path() const { return state_->path; }

absl::StatusOr<std::unique_ptr<PerfMap>> PerfMap::Open() {
  return internal::NoThrow([]() -> absl::StatusOr<std::unique_ptr<PerfMap>> {
    auto state = std::make_unique<State>();
    JFRW_ASSIGN_OR_RETURN(state->thread,
                          internal::DescriptorThread::Start("jfrw-perf-map"));
    JFRW_RETURN_IF_ERROR(state->thread->Run([&] {
      JFRW_ASSIGN_OR_RETURN(Descriptor file, OpenMap(state->path));
      state->file.emplace(std::move(file), /*lock=*/false);
      return absl::OkStatus();
    }));
    return std::unique_ptr<PerfMap>(new PerfMap(std::move(state)));
  });
}

absl::StatusOr<bool> PerfMap::Add(const void* code, size_t size,
                                  std::string_view name) noexcept {
  return internal::NoThrow([&]() -> absl::StatusOr<bool> {
    if (size == 0 || !state_->process.IsCurrent()) return false;
    std::string line =
        absl::StrCat(absl::Hex(reinterpret_cast<uintptr_t>(code)), " ",
                     absl::Hex(size), " ", name.empty() ? "[unnamed]" : name);
    for (char& each : line) {
      if (absl::ascii_iscntrl(each)) each = '?';
    }
    // perf drops a line whose name is shorter than three bytes.
    if (!name.empty() && name.size() < 3) line.append(3 - name.size(), ' ');
    line += '\n';
    return state_->thread->Run([&]() -> absl::StatusOr<bool> {
      const int error = AppendWhole(state_->file->Get(""), line);
      if (error == 0) return true;
      if (std::exchange(state_->has_failed, true)) return false;
      return SystemError("cannot write the perf map " + state_->path, error);
    });
  });
}

}  // namespace jfrw
