#include "tools/cli/merge/recording_summary.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "jfr_format/reader/chunk_reader.h"
#include "jfr_format/utf8.h"
#include "profile/rewrite/thread_directory.h"

namespace jfrw::cli {
namespace {

using format::ReadValue;
using format::Type;

// A merge adds and subtracts these. Half of their range is 146 years.
bool IsPlausible(const format::ChunkTime& time) {
  return std::ranges::all_of(
      std::array{time.start_nanos, time.start_ticks, time.duration_nanos},
      [](int64_t value) { return value >= 0 && value < INT64_MAX / 2; });
}

bool IsCpuSample(const Type& type, const ReadValue& event) {
  return type.name == "jdk.CPUTimeSample" ||
         (type.name == "jdk.ExecutionSample" &&
          event["state"].Text() != "STATE_SLEEPING");
}

// One without a stack was not taken by the thread itself, and is dated later.
bool IsRunningWallSample(const Type& type, const ReadValue& event) {
  return type.name == kWallSampleEvent &&
         event["state"].Text() == "STATE_RUNNABLE" &&
         !event["stackTrace"].is_null();
}

// jfrw writes no longer name, and any number of constants may share one.
std::string NameIn(const ReadValue& string) {
  constexpr size_t kMaxNameBytes = 1024;
  return std::string(format::CutUtf8(string.Text(), kMaxNameBytes));
}

class SummaryReader {
 public:
  void Read(const format::Chunk& chunk, uint64_t offset) {
    bool states_clock = false;
    chunk.ForEachEvent([&](const Type& type, const ReadValue& event) {
      merged_ |= type.name == kOffCpuEvent;
      if (type.name != "jfrw.Clock") return;
      states_clock = true;
      clocks_.insert(NameIn(event["name"]));
    });
    if (chunk.is_from_jfrw()) AddTime(chunk.time(), offset);
    // In a merged file, other writers' samples do not show a thread on a CPU.
    if (!states_clock) return;
    summary_.lists_all_threads |= chunk.FindType("jfrw.Thread") != nullptr ||
                                  chunk.FindType(kWallSampleEvent) != nullptr;
    in_chunk_.clear();
    const Type* const thread_type = chunk.FindType("java.lang.Thread");
    chunk.ForEachEvent([&](const Type& type, const ReadValue& event) {
      for (int i = 0; i < std::ssize(type.fields); ++i) {
        if (type.fields[i].type != thread_type) continue;
        RecordedThread* const thread = Find(event.At(i));
        if (thread == nullptr) continue;
        const int64_t start = event.At(0).Int();
        thread->first_seen = std::min(thread->first_seen, start);
        const bool is_wall = IsRunningWallSample(type, event);
        if (is_wall || IsCpuSample(type, event)) {
          summary_.samples.push_back(
              {start, static_cast<int32_t>(thread->tid), is_wall});
        }
      }
    });
  }

  absl::StatusOr<RecordingSummary> Finish(const std::string& name) {
    if (merged_) {
      return absl::FailedPreconditionError(
          name +
          " already has off-CPU events; run jfrw merge on the "
          "recording that it was made from");
    }
    if (clocks_.empty()) clocks_.emplace();
    for (const std::string& clock : clocks_) {
      if (clock == "monotonic") continue;
      return absl::FailedPreconditionError(
          name +
          (clock.empty() ? " was not written by jfrw, so its clock is unknown"
                         : " is on the clock " + internal::Quote(clock)) +
          "; record with: jfrw record --clock monotonic -f app.jfr PID");
    }
    if (implausible_chunk_) {
      return absl::DataLossError(absl::StrCat(
          name, " is ",
          format::DamageAt(*implausible_chunk_, "its times are out of range")
              .message()));
    }
    for (const auto& [key, thread] : identities_)
      summary_.threads[thread.tid].push_back(thread);
    for (auto& [tid, identities] : summary_.threads) {
      std::ranges::sort(identities, {}, &RecordedThread::first_seen);
    }
    std::ranges::sort(summary_.samples, {}, &CpuSample::time);
    return std::move(summary_);
  }

 private:
  // Ticks of another clock can have any value, so an implausible time is
  // reported only after the clock has been checked.
  void AddTime(const format::ChunkTime& time, uint64_t offset) {
    if (!IsPlausible(time)) {
      implausible_chunk_ = implausible_chunk_.value_or(offset);
      return;
    }
    if (summary_.range.begin > summary_.range.end) {
      summary_.epoch_offset = time.start_nanos - time.start_ticks;
    }
    summary_.range.Include(time.start_ticks);
    summary_.range.Include(time.start_ticks + time.duration_nanos);
  }

  // Null unless it is a kernel thread.
  RecordedThread* Find(const ReadValue& value) {
    const auto [entry, added] = in_chunk_.try_emplace(value.id());
    if (!added) return entry->second;
    const RecordedThread thread{.name = NameIn(value["osName"]),
                                .group = NameIn(value["group"]["name"]),
                                .tid = KernelTid(value),
                                .java_id = value["javaThreadId"].Int()};
    if (thread.tid != 0) {
      const Key key{thread.tid, thread.java_id, thread.name};
      entry->second = &identities_.try_emplace(key, thread).first->second;
    }
    return entry->second;
  }

  using Key = std::tuple<int64_t, int64_t, std::string>;

  RecordingSummary summary_;
  std::map<Key, RecordedThread> identities_;
  std::map<uint64_t, RecordedThread*> in_chunk_;  // By constant id.
  std::set<std::string> clocks_;
  std::optional<uint64_t> implausible_chunk_;  // The first one's offset.
  bool merged_ = false;
};

}  // namespace

int64_t KernelTid(const ReadValue& thread) {
  const int64_t tid = thread["osThreadId"].Int();
  return tid > 0 && tid <= rewrite::kLargestTid && thread["virtual"].Int() == 0
             ? tid
             : 0;
}

absl::StatusOr<RecordingSummary> RecordingSummary::Of(
    const rewrite::Input& input) {
  SummaryReader reader;
  JFRW_RETURN_IF_ERROR(input.for_each_chunk([&](std::string_view bytes,
                                                uint64_t offset) {
    return format::ReadChunk(bytes, offset, [&](const format::Chunk& chunk) {
      reader.Read(chunk, offset);
    });
  }));
  return reader.Finish(internal::Quote(input.name));
}

const RecordedThread& RecordingSummary::ThreadAt(int64_t tid,
                                                 int64_t time) const {
  const std::vector<RecordedThread>& all = threads.at(tid);
  const auto later =
      std::ranges::upper_bound(all, time, {}, &RecordedThread::first_seen);
  return later == all.begin() ? *later : *(later - 1);
}

}  // namespace jfrw::cli
