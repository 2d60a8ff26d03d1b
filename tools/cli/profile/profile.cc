#include "tools/cli/profile/profile.h"

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "jfr_format/reader/chunk_reader.h"
#include "tools/cli/chunk_file.h"
#include "tools/cli/profile/interner.h"
#include "tools/cli/profile/lock_parks.h"
#include "tools/cli/profile/sample_tally.h"
#include "tools/cli/profile/saturating.h"

namespace jfrw::cli {
namespace {

using format::ReadType;
using format::ReadValue;

// Adds one chunk's events to a profile.
class ChunkTally {
 public:
  ChunkTally(const format::Chunk& chunk, Interner& interner,
             SampleTally& samples, Profile& profile)
      : chunk_(chunk),
        // jfrw records a park only if it is on a lock.
        parks_are_lock_waits_(chunk.is_from_jfrw()),
        interner_(interner),
        samples_(samples),
        profile_(profile) {}

  void Run() {
    interner_.StartChunk(chunk_);
    const ReadType* last_type = nullptr;
    Source* source = nullptr;
    chunk_.ForEachEvent([&](const ReadType& type, const ReadValue& event) {
      if (std::exchange(last_type, &type) != &type)
        source = &sources_.try_emplace(&type, type, samples_).first->second;
      ++source->count;
      (this->*source->take)(*source, event);
    });
    samples_.EndChunk(chunk_);
    for (const auto& [type, tally] : sources_) {
      const std::string name(type->name);
      profile_.event_counts[name] += tally.count;
      if (tally.left_out > 0) profile_.left_out[name] += tally.left_out;
    }
  }

 private:
  struct Source;
  using Take = void (ChunkTally::*)(Source&, const ReadValue&);

  // An event type, and where its fields are.
  struct Source {
    Source(const ReadType& type, SampleTally& samples)
        : series(samples.SeriesOf(type)),
          take(series != nullptr ? &ChunkTally::Sample : TakeFor(type.name)),
          stack(type.IndexOf("stackTrace")),
          thread(type.IndexOf("eventThread")),
          duration(type.IndexOf("duration")) {}

    SampleTally::Series* series;
    Take take;
    int stack;
    int thread;
    int duration;
    uint64_t count = 0;
    uint64_t left_out = 0;
  };

  static Take TakeFor(std::string_view type) {
    static constexpr std::pair<std::string_view, Take> kTakes[] = {
        {"jdk.JavaMonitorEnter", &ChunkTally::MonitorEnter},
        {"jdk.ThreadPark", &ChunkTally::Park},
        {"jfrw.OffCpu", &ChunkTally::OffCpu},
        {"jdk.ActiveSetting", &ChunkTally::Setting},
        {"datadog.DatadogProfilerConfig", &ChunkTally::DatadogConfig},
        {"jfrw.Clock", &ChunkTally::Clock},
        {"jfrw.SafepointBias", &ChunkTally::SafepointBias},
        {"jdk.DataLoss", &ChunkTally::BytesLost},
        {"jfrw.EventsLost", &ChunkTally::EventsLost},
        {"jfrw.OutputLost", &ChunkTally::OutputLost},
        {"jdk.CPUTimeSamplesLost", &ChunkTally::SamplesLost},
        {"jfrw.UnsampledThreads", &ChunkTally::UnsampledThreads}};
    for (const auto& [name, take] : kTakes) {
      if (name == type) return take;
    }
    return type.ends_with("Sample") ? &ChunkTally::LeaveOut
                                    : &ChunkTally::LeaveOutIfItHasAStack;
  }

  void Sample(Source& source, const ReadValue& event) {
    samples_.Add(chunk_, *source.series, event);
  }

  // NOLINTBEGIN(readability-convert-member-functions-to-static): each is a
  // Take.
  void LeaveOut(Source& source, const ReadValue&) { ++source.left_out; }

  void LeaveOutIfItHasAStack(Source& source, const ReadValue& event) {
    if (event.At(source.stack).id() != 0) ++source.left_out;
  }
  // NOLINTEND(readability-convert-member-functions-to-static)

  // Returns the stack and the weight that it added.
  std::pair<uint32_t, Weight> AddWait(const Source& source,
                                      const ReadValue& event,
                                      Profile::View& view) {
    const Weight weight{
        1, NotNegative(chunk_.ToNanos(event.At(source.duration).Int()))};
    const uint32_t stack = interner_.Stack(event.At(source.stack));
    view.total += weight;
    view.by_stack[stack] += weight;
    view.by_thread[interner_.Thread(event.At(source.thread))] += weight;
    return {stack, weight};
  }

  void AddLockWait(const Source& source, const ReadValue& event,
                   Profile::Name lock_class) {
    const auto [stack, weight] = AddWait(source, event, profile_.lock);
    Profile::Lock& lock = profile_.locks[interner_.OrUnknown(lock_class)];
    lock.total += weight;
    lock.by_stack[stack] += weight;
    const ReadValue owner = event["previousOwner"];
    if (!owner.is_null()) lock.by_owner[interner_.Thread(owner)] += weight;
  }

  void MonitorEnter(Source& source, const ReadValue& event) {
    AddLockWait(source, event, interner_.ClassName(event["monitorClass"]));
  }

  bool IsOnALock(Profile::Name blocker, const ReadValue& trace) {
    const auto [by_class, is_new_class] = lock_classes_.try_emplace(blocker);
    if (is_new_class) by_class->second = IsLockClass(profile_.names[blocker]);
    if (by_class->second) return true;
    const auto [by_stack, is_new_stack] = lock_stacks_.try_emplace(trace.id());
    if (is_new_stack) {
      const uint32_t stack = interner_.Stack(trace);
      by_stack->second = AcquiresExclusively(profile_, profile_.stacks[stack]);
    }
    return by_stack->second;
  }

  void Park(Source& source, const ReadValue& event) {
    const Profile::Name blocker = interner_.ClassName(event["parkedClass"]);
    if (parks_are_lock_waits_ || IsOnALock(blocker, event.At(source.stack))) {
      AddLockWait(source, event, blocker);
    } else {
      ++source.left_out;
    }
  }

  void OffCpu(Source& source, const ReadValue& event) {
    profile_.off_cpu_reasons[interner_.Text(event["reason"])] +=
        AddWait(source, event, profile_.off_cpu).second;
  }

  void Setting(Source&, const ReadValue& event) {
    samples_.TakeSetting(chunk_, event);
  }

  void DatadogConfig(Source&, const ReadValue& event) {
    samples_.TakeDatadogConfig(event);
  }

  void Clock(Source&, const ReadValue& event) {
    profile_.clocks.insert(interner_.Text(event["name"]));
  }

  void SafepointBias(Source&, const ReadValue& event) {
    Add(profile_.bias.stacks, NotNegative(event["stacks"].Int()));
    Add(profile_.bias.biased_stacks, NotNegative(event["biasedStacks"].Int()));
  }

  void BytesLost(Source&, const ReadValue& event) {
    Add(profile_.losses.bytes, NotNegative(event["amount"].Int()));
  }

  void EventsLost(Source&, const ReadValue& event) {
    profile_.losses.events[interner_.Text(event["eventType"])] +=
        {NotNegative(event["count"].Int())};
  }

  void OutputLost(Source&, const ReadValue& event) {
    ++profile_.losses.outputs;
    Add(profile_.losses.events_in_outputs, NotNegative(event["count"].Int()));
  }

  void SamplesLost(Source&, const ReadValue& event) {
    Add(profile_.losses.cpu_samples, NotNegative(event["lostSamples"].Int()));
  }

  void UnsampledThreads(Source&, const ReadValue& event) {
    uint64_t& most = profile_.losses.unsampled_threads;
    most = std::max(most, NotNegative(event["count"].Int()));
  }

  const format::Chunk& chunk_;
  const bool parks_are_lock_waits_;
  Interner& interner_;
  SampleTally& samples_;
  Profile& profile_;
  absl::flat_hash_map<const ReadType*, Source> sources_;
  absl::flat_hash_map<Profile::Name, bool> lock_classes_;
  absl::flat_hash_map<uint64_t, bool> lock_stacks_;  // By constant id.
};

absl::Status ReadChunks(
    const std::string& path,
    absl::FunctionRef<void(const format::Chunk&, uint64_t offset)> use) {
  return ForEachChunk(path, [&](std::string_view bytes, uint64_t offset) {
    return format::ReadChunk(
        bytes, offset, [&](const format::Chunk& chunk) { use(chunk, offset); });
  });
}

// Follows the last chunk, but for those that merge added.
void NoteEnding(const format::Chunk& chunk, bool& cut_short) {
  if (chunk.FindType("jfrw.OffCpu") == nullptr)
    cut_short = chunk.EndsInSpareRoom();
}

}  // namespace

Weight& Weight::operator+=(const Weight& other) {
  Add(count, other.count);
  Add(nanos, other.nanos);
  return *this;
}

Profile::View& Profile::View::operator+=(const View& other) {
  total += other.total;
  for (const auto& [stack, weight] : other.by_stack) by_stack[stack] += weight;
  for (const auto& [thread, weight] : other.by_thread)
    by_thread[thread] += weight;
  return *this;
}

std::string Profile::FullName(const Method& method) const {
  const std::string& type = names[method.class_name];
  return absl::StrCat(type, type.empty() ? "" : ".", names[method.name]);
}

absl::StatusOr<Profile> ReadProfile(const std::string& path) {
  Profile profile;
  Interner interner(profile);
  SampleTally samples(interner, profile);
  JFRW_RETURN_IF_ERROR(
      ReadChunks(path, [&](const format::Chunk& chunk, uint64_t offset) {
        const auto [start, end] = SpanOf(chunk.time());
        profile.start_nanos =
            offset == 0 ? start : std::min(profile.start_nanos, start);
        profile.end_nanos = std::max(profile.end_nanos, end);
        ChunkTally(chunk, interner, samples, profile).Run();
        NoteEnding(chunk, profile.losses.cut_short);
      }));
  samples.Finish();
  return profile;
}

absl::StatusOr<bool> WasCutShort(const std::string& path) {
  // A repository's files sort by time, and stopping marks the last as final.
  std::string newest;
  std::error_code not_a_folder;
  for (const auto& entry :
       std::filesystem::directory_iterator(path, not_a_folder)) {
    const std::string file = entry.path().string();
    if (file.ends_with(".jfr") || file.ends_with(".jfr.zst"))
      newest = std::max(newest, file);
  }
  bool cut_short = false;
  JFRW_RETURN_IF_ERROR(ReadChunks(newest.empty() ? path : newest,
                                  [&](const format::Chunk& chunk, uint64_t) {
                                    if (newest.empty()) {
                                      NoteEnding(chunk, cut_short);
                                    } else {
                                      cut_short = !chunk.is_final();
                                    }
                                  }));
  return cut_short;
}

std::string ListLosses(const Profile& profile) {
  const Profile::Losses& losses = profile.losses;
  std::vector<std::string> lost;
  if (losses.cut_short)
    lost.push_back(absl::StrCat("the end, since ", kCutShort));
  if (losses.outputs > 0) {
    lost.push_back(
        absl::StrCat(losses.events_in_outputs,
                     " earlier events, since the output was removed, "
                     "moved or truncated"));
  }
  const auto note = [&](uint64_t count, std::string_view what) {
    if (count > 0) lost.push_back(absl::StrCat(count, " ", what));
  };
  note(losses.cpu_samples, "CPU samples");
  for (const auto& [type, weight] : losses.events)
    note(weight.count, profile.names[type] + " events");
  note(losses.bytes, "bytes of events");
  note(losses.unsampled_threads, "threads had no CPU timer");
  return absl::StrJoin(lost, "; ");
}

std::string ListEvents(const std::map<std::string, uint64_t>& counts) {
  std::string list;
  for (const auto& [type, count] : counts)
    absl::StrAppend(&list, list.empty() ? "" : ", ", type, " (", count, ")");
  return list.empty() ? "no events" : list;
}

}  // namespace jfrw::cli
