#include "tools/cli/parallel_build.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "profile/saturating.h"
#include "tools/cli/chunk_file.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using profile::Period;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// Past this the builder, which takes one chunk at a time, is the limit.
constexpr int kMaxThreads = 6;
// Of the chunks that are held, unless there is only one.
constexpr uint64_t kMaxHeldBytes = uint64_t{192} << 20;

// The chunks of all files in turn.
class Chunks {
 public:
  explicit Chunks(const InputFiles& inputs) : inputs_(inputs) {}

  // Sets `bytes` to the next header. Nothing at the end.
  absl::StatusOr<std::optional<format::ChunkTime>> Next(std::string& bytes) {
    while (file_ != nullptr || next_ < inputs_.files().size()) {
      if (file_ == nullptr) {
        const InputFiles::File& input = inputs_.files()[next_++];
        auto opened = ChunkFile::Open(input.path);
        if (input.may_vanish && absl::IsNotFound(opened.status())) continue;
        JFRW_ASSIGN_OR_RETURN(file_, std::move(opened));
      }
      const absl::StatusOr<bool> has_more = file_->ReadHeader(bytes);
      JFRW_RETURN_IF_ERROR(InFile(name(), has_more.status()));
      if (*has_more)
        return format::TimeOfChunk(bytes).value_or(format::ChunkTime{});
      finished_bytes_ += std::exchange(file_, nullptr)->consumed();
    }
    return std::nullopt;
  }

  ChunkFile& file() const { return *file_; }
  const std::string& name() const { return inputs_.files()[next_ - 1].name; }

  void ReportProgress() {
    const Clock::time_point now = Clock::now();
    if (now < next_progress_) return;
    next_progress_ = now + 100ms;
    has_shown_progress_ = true;
    const uint64_t done = finished_bytes_ + file_->consumed();
    const uint64_t all = inputs_.bytes();
    ShowProgress(absl::StrCat(
        "Reading: ", done / 1'000'000, " MB",
        all == 0 ? ""
                 : absl::StrCat(", ", std::min(done, all) * 100 / all, "%")));
  }

  ~Chunks() {
    if (has_shown_progress_) ShowProgress("");
  }

 private:
  const InputFiles& inputs_;
  size_t next_ = 0;
  std::unique_ptr<ChunkFile> file_;
  uint64_t finished_bytes_ = 0;
  Clock::time_point next_progress_ = Clock::now() + 300ms;
  bool has_shown_progress_ = false;
};

int ThreadCount() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return kMaxThreads;
  return std::clamp(CPU_COUNT(&allowed), 1, kMaxThreads);
}

// Each thread reads a chunk, indexes it, and waits for its turn at the builder.
class Pipeline {
 public:
  Pipeline(const InputFiles& inputs, Period range, bool lines,
           profile::Builder& builder)
      : range_(range), lines_(lines), builder_(builder), chunks_(inputs) {}

  absl::Status Run() {
    std::string bytes;
    // Most recordings have one chunk.
    if (!Step(bytes)) return result_;
    std::vector<std::jthread> helpers;
    try {
      while (std::ssize(helpers) + 1 < ThreadCount())
        helpers.emplace_back([this] {
          for (std::string own; Step(own);) {
          }
        });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer
                                          // will do.
    }
    while (Step(bytes)) {
    }
    helpers.clear();
    return result_;
  }

 private:
  struct Job {
    uint64_t turn = 0;
    const std::string* name = nullptr;
    uint64_t offset = 0;
    uint64_t held_bytes = 0;
    std::optional<format::ChunkTime> time;  // Nothing after the last chunk.
    bool is_skipped = false;
  };

  // False if no more is to be done.
  bool Step(std::string& bytes) {
    Job job;
    absl::Status status = internal::NoThrow([&] { return Take(job, bytes); });
    if (status.ok() && job.time)
      status = internal::NoThrow(
          [&] { return InFile(*job.name, Process(job, bytes)); });
    if (bytes.size() > kMaxHeldBytes / kMaxThreads) std::string().swap(bytes);
    AwaitTurn(job);
    const std::lock_guard lock(mutex_);
    result_.Update(status);
    ++turn_;
    held_bytes_ -= job.held_bytes;
    changed_.notify_all();
    return result_.ok() && job.time.has_value();
  }

  absl::Status Take(Job& job, std::string& bytes) {
    const std::lock_guard reading(read_mutex_);
    job.turn = next_turn_++;
    if (!std::exchange(can_read_, false)) return absl::OkStatus();
    JFRW_ASSIGN_OR_RETURN(job.time, chunks_.Next(bytes));
    if (!job.time) return absl::OkStatus();
    chunks_.ReportProgress();
    ChunkFile& file = chunks_.file();
    job.name = &chunks_.name();
    job.offset = file.offset();
    // async-profiler describes a recording only in its first chunk. Any other
    // starts where the one before it ended.
    const auto [begin, end] = profile::SpanOf(*job.time);
    const int64_t gap = begin - std::exchange(last_end_, end);
    job.is_skipped = end < range_.begin &&
                     std::abs(gap) < std::chrono::nanoseconds(10us).count();
    if (!job.is_skipped) Reserve(job, file.chunk_size());
    JFRW_RETURN_IF_ERROR(InFile(
        *job.name, job.is_skipped ? file.SkipRest() : file.ReadRest(bytes)));
    can_read_ = true;
    return absl::OkStatus();
  }

  void Reserve(Job& job, uint64_t bytes) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] {
      return held_bytes_ == 0 || held_bytes_ + bytes <= kMaxHeldBytes;
    });
    held_bytes_ += job.held_bytes = bytes;
  }

  absl::Status Process(const Job& job, std::string_view bytes) {
    const format::ChunkTime time = job.time.value_or(format::ChunkTime{});
    bool matters = !job.is_skipped;
    if (matters && time.start_nanos >= range_.end) {
      const auto check = [&](const format::Chunk& chunk) {
        matters = profile::ChunkIndex::Matters(chunk, range_);
      };
      JFRW_RETURN_IF_ERROR(format::ReadChunk(bytes, job.offset, check,
                                             format::Constants::kSkip));
    }
    if (!matters) {
      if (AwaitTurn(job)) builder_.Skip(time);
      return absl::OkStatus();
    }
    return format::ReadChunk(bytes, job.offset,
                             [&](const format::Chunk& chunk) {
                               const profile::ChunkIndex index(chunk, lines_);
                               if (!AwaitTurn(job)) return;
                               if (job.offset == 0) builder_.StartFile();
                               builder_.Add(chunk, index);
                             });
  }

  // Returns whether all earlier chunks were sound.
  bool AwaitTurn(const Job& job) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return turn_ == job.turn; });
    return result_.ok();
  }

  const Period range_;
  const bool lines_;
  profile::Builder& builder_;  // For the thread whose turn it is.

  std::mutex read_mutex_;  // Guards the next four.
  Chunks chunks_;
  uint64_t next_turn_ = 0;
  int64_t last_end_ = 0;
  bool can_read_ = true;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  uint64_t turn_ = 0;
  uint64_t held_bytes_ = 0;
  absl::Status result_;
};

}  // namespace

absl::StatusOr<Period> RecordedPeriod(const InputFiles& inputs) {
  Chunks chunks(inputs);
  Period whole{INT64_MAX, 0};
  for (std::string header;;) {
    JFRW_ASSIGN_OR_RETURN(const auto time, chunks.Next(header));
    if (!time) return whole;
    chunks.ReportProgress();
    const auto [begin, end] = profile::SpanOf(*time);
    whole = {std::min(whole.begin, begin), std::max(whole.end, end)};
    JFRW_RETURN_IF_ERROR(InFile(chunks.name(), chunks.file().SkipRest()));
  }
}

absl::Status BuildInParallel(const InputFiles& inputs, Period range, bool lines,
                             profile::Builder& builder) {
  return Pipeline(inputs, range, lines, builder).Run();
}

}  // namespace jfrw::cli
