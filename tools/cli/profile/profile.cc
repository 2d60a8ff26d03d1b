#include "tools/cli/profile/profile.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "jfr_format/reader/chunk_reader.h"
#include "tools/cli/chunk_file.h"
#include "tools/cli/profile/interner.h"

namespace jfrw::cli {
namespace {

using format::ReadType;
using format::ReadValue;

void Add(uint64_t& sum, uint64_t more) {
  if (__builtin_add_overflow(sum, more, &sum)) sum = UINT64_MAX;
}

uint64_t NotNegative(int64_t value) { return std::max<int64_t>(value, 0); }

// Threads also park on conditions, latches, futures and idle pools.
bool IsLockClass(std::string_view name) {
  return (absl::StrContains(name, "Lock") || absl::StrContains(name, "Mutex") ||
          absl::StrContains(name, "Semaphore")) &&
         !absl::StrContains(name, "Condition");
}

// "20 ms", or async-profiler's bare nanoseconds. Anything else is 0.
uint64_t ParsePeriod(const std::string& text) {
  int64_t nanos = 0;
  absl::Duration span;
  if (absl::SimpleAtoi(text, &nanos)) return NotNegative(nanos);
  return absl::ParseDuration(absl::StrReplaceAll(text, {{" ", ""}}), &span)
             ? NotNegative(absl::ToInt64Nanoseconds(span))
             : 0;
}

// The sampling period by event type. A setting holds until a later one.
using Periods = std::map<std::string, uint64_t>;

// Adds one chunk's events to a profile.
class ChunkTally {
 public:
  ChunkTally(const format::Chunk& chunk, Interner& interner, Periods& periods,
             Profile& profile)
      : chunk_(chunk),
        interner_(interner),
        periods_(periods),
        profile_(profile) {}

  void Run() {
    interner_.StartChunk(chunk_);
    chunk_.ForEachEvent([&](const ReadType& type, const ReadValue& event) {
      Source& source = sources_.try_emplace(&type, type).first->second;
      ++source.count;
      if (source.take != nullptr) (this->*source.take)(source, event);
    });
    for (const auto& [type, source] : sources_) {
      profile_.event_counts[type->name] += source.count;
      AddSamples(source, periods_[type->name]);
    }
  }

 private:
  struct Source;
  using Take = void (ChunkTally::*)(Source&, const ReadValue&);
  using Samples = absl::flat_hash_map<uint32_t, Weight>;

  // An event type, and where its fields are.
  struct Source {
    explicit Source(const ReadType& type)
        : take(TakeFor(type.name)),
          stack(type.IndexOf("stackTrace")),
          thread(std::max(type.IndexOf("eventThread"),
                          type.IndexOf("sampledThread"))),
          span(std::max(type.IndexOf("duration"),
                        type.IndexOf("samplingPeriod"))) {}

    Take take;
    int stack;
    int thread;
    int span;
    uint64_t count = 0;
    // Samples wait here, since the setting with their period may come later.
    Samples by_stack;
    Samples by_thread;
  };

  static Take TakeFor(std::string_view type) {
    static constexpr std::pair<std::string_view, Take> kTakes[] = {
        {"jdk.ExecutionSample", &ChunkTally::Sample},
        {"jdk.NativeMethodSample", &ChunkTally::Sample},
        {"jdk.CPUTimeSample", &ChunkTally::Sample},
        {"jdk.JavaMonitorEnter", &ChunkTally::MonitorEnter},
        {"jdk.ThreadPark", &ChunkTally::Park},
        {"jfrw.OffCpu", &ChunkTally::OffCpu},
        {"jdk.ActiveSetting", &ChunkTally::Setting},
        {"jfrw.Clock", &ChunkTally::Clock},
        {"jdk.DataLoss", &ChunkTally::BytesLost},
        {"jfrw.EventsLost", &ChunkTally::EventsLost},
        {"jdk.CPUTimeSamplesLost", &ChunkTally::SamplesLost},
        {"jfrw.UnsampledThreads", &ChunkTally::UnsampledThreads}};
    for (const auto& [name, take] : kTakes) {
      if (name == type) return take;
    }
    return nullptr;
  }

  Weight WeightOf(const Source& source, const ReadValue& event) const {
    if (source.span < 0) return {1, 0};
    return {1, NotNegative(chunk_.ToNanos(event.At(source.span).Int()))};
  }

  void Sample(Source& source, const ReadValue& event) {
    const Weight weight = WeightOf(source, event);
    source.by_stack[interner_.Stack(event.At(source.stack))] += weight;
    source.by_thread[interner_.Thread(event.At(source.thread))] += weight;
  }

  void AddSamples(const Source& source, uint64_t period) {
    const auto timed = [&](Weight weight) {
      if (weight.nanos == 0 &&
          __builtin_mul_overflow(weight.count, period, &weight.nanos)) {
        weight.nanos = UINT64_MAX;
      }
      return weight;
    };
    for (const auto& [stack, weight] : source.by_stack) {
      profile_.cpu.by_stack[stack] += timed(weight);
      profile_.cpu.total += timed(weight);
    }
    for (const auto& [thread, weight] : source.by_thread)
      profile_.cpu.by_thread[thread] += timed(weight);
  }

  // Returns the stack and the weight that it added.
  std::pair<uint32_t, Weight> AddWait(const Source& source,
                                      const ReadValue& event,
                                      Profile::View& view) {
    const Weight weight = WeightOf(source, event);
    const uint32_t stack = interner_.Stack(event.At(source.stack));
    view.total += weight;
    view.by_stack[stack] += weight;
    view.by_thread[interner_.Thread(event.At(source.thread))] += weight;
    return {stack, weight};
  }

  const std::string& NameOf(const ReadValue& type) {
    static const std::string kUnknown = "[unknown]";
    const std::string& name = interner_.ClassName(type);
    return name.empty() ? kUnknown : name;
  }

  void AddLockWait(const Source& source, const ReadValue& event,
                   const std::string& lock_class) {
    const auto [stack, weight] = AddWait(source, event, profile_.lock);
    Profile::Lock& lock = profile_.locks[lock_class];
    lock.total += weight;
    lock.by_stack[stack] += weight;
    const ReadValue owner = event["previousOwner"];
    if (!owner.is_null()) lock.by_owner[interner_.Thread(owner)] += weight;
  }

  void MonitorEnter(Source& source, const ReadValue& event) {
    AddLockWait(source, event, NameOf(event["monitorClass"]));
  }

  void Park(Source& source, const ReadValue& event) {
    const std::string& blocker = NameOf(event["parkedClass"]);
    if (IsLockClass(blocker)) AddLockWait(source, event, blocker);
  }

  void OffCpu(Source& source, const ReadValue& event) {
    profile_.off_cpu_reasons[event["reason"].Text()] +=
        AddWait(source, event, profile_.off_cpu).second;
  }

  void Setting(Source&, const ReadValue& event) {
    const std::string name = event["name"].Text();
    if (name != "period" && name != "interval") return;
    const auto& types = chunk_.metadata().types;
    const auto type = types.find(event["id"].Int());
    if (type != types.end())
      periods_[type->second.name] = ParsePeriod(event["value"].Text());
  }

  void Clock(Source&, const ReadValue& event) {
    profile_.clocks.insert(event["name"].Text());
  }

  void BytesLost(Source&, const ReadValue& event) {
    Add(profile_.losses.bytes, NotNegative(event["amount"].Int()));
  }

  void EventsLost(Source&, const ReadValue& event) {
    Add(profile_.losses.events[event["eventType"].Text()],
        NotNegative(event["count"].Int()));
  }

  void SamplesLost(Source&, const ReadValue& event) {
    Add(profile_.losses.cpu_samples, NotNegative(event["lostSamples"].Int()));
  }

  void UnsampledThreads(Source&, const ReadValue& event) {
    uint64_t& most = profile_.losses.unsampled_threads;
    most = std::max(most, NotNegative(event["count"].Int()));
  }

  const format::Chunk& chunk_;
  Interner& interner_;
  Periods& periods_;
  Profile& profile_;
  absl::flat_hash_map<const ReadType*, Source> sources_;
};

void Cover(const format::ChunkTime& time, bool is_first, Profile& profile) {
  const auto start = static_cast<int64_t>(NotNegative(time.start_nanos));
  const int64_t end =
      start + std::clamp<int64_t>(time.duration_nanos, 0, INT64_MAX - start);
  profile.start_nanos = is_first ? start : std::min(profile.start_nanos, start);
  profile.end_nanos = std::max(profile.end_nanos, end);
}

}  // namespace

Weight& Weight::operator+=(const Weight& other) {
  Add(count, other.count);
  Add(nanos, other.nanos);
  return *this;
}

absl::StatusOr<Profile> ReadProfile(const std::string& path) {
  Profile profile;
  Interner interner(profile);
  Periods periods;
  JFRW_RETURN_IF_ERROR(ForEachChunk(path, [&](std::string_view bytes,
                                              uint64_t offset) {
    return format::ReadChunk(bytes, offset, [&](const format::Chunk& chunk) {
      Cover(chunk.time(), offset == 0, profile);
      ChunkTally(chunk, interner, periods, profile).Run();
    });
  }));
  return profile;
}

std::string ListEvents(const Profile& profile) {
  std::string list;
  for (const auto& [type, count] : profile.event_counts)
    absl::StrAppend(&list, list.empty() ? "" : ", ", type, " (", count, ")");
  return list.empty() ? "no events" : list;
}

}  // namespace jfrw::cli
