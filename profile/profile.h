// The totals of a recording from any writer; builder.h makes them. Their size
// depends on the distinct stacks, threads and names, not on the number of
// events. Text is valid UTF-8 but comes from the file: escape it for output.
#ifndef JFRW_PROFILE_PROFILE_H_
#define JFRW_PROFILE_PROFILE_H_

#include <cstdint>
#include <deque>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "profile/saturating.h"
#include "profile/spans.h"
#include "profile/views.h"

namespace jfrw::profile {

inline constexpr char kCutShort[] =
    "the recording was cut short, or is still being written";

struct Weight {
  // Saturates.
  Weight& operator+=(const Weight& other) {
    Add(count, other.count);
    Add(nanos, other.nanos);
    Add(bytes, other.bytes);
    age_sum += other.age_sum;
    return *this;
  }

  // Of memory that is still held, in nanoseconds. SetAge() is for one event.
  double MeanAge() const { return age_sum / AgeDivisor(); }
  void SetAge(double age) { age_sum = age * AgeDivisor(); }
  double AgeDivisor() const {
    return static_cast<double>(bytes != 0 ? bytes : count);
  }

  uint64_t count = 0;  // Of events, or of the samples that they stand for.
  uint64_t nanos = 0;  // A sample adds its period, if the file gives one.
  uint64_t bytes = 0;
  double age_sum = 0;
};

// What the thread of a wall-clock sample was doing.
enum class Activity : uint8_t {
  kRunning,
  kWaiting,
  kIdle,      // Waiting for work.
  kProfiler,  // Anything, on a thread of jfrw's.
};

// How much a profile says about when its events happened.
enum class Detail : uint8_t {
  kTotals,   // Nothing.
  kThreads,  // Moments, whose `stack` and `span` are 0.
  kStacks,
};

struct Profile {
  // An index of `names`. A name is stored once, however many things have it.
  using Name = uint32_t;

  enum class FrameKind : uint8_t {
    kInterpreted,
    kCompiled,
    kInlined,
    kNativeMethod,
    kNativeCode,
    kKernel,
  };

  // Overloads are merged.
  struct Method {
    Name class_name = 0;  // "java.util.HashMap". Empty for a native symbol.
    Name name = 0;
  };

  struct Frame {
    uint32_t method = 0;  // An index of `methods`.
    FrameKind kind = FrameKind::kInterpreted;
    int32_t line = 0;  // 0 if it is not known, or lines were not asked for.
    Name library = 0;  // Of native code. Empty in the same cases.
  };

  struct Stack {
    // Indexes of Profile::frames, leaf first. Empty if the event has no stack.
    std::vector<uint32_t> frames;
    bool truncated = false;  // The frames nearest the root are missing.
    // A class to draw under the frames, as an index of `methods`.
    std::optional<uint32_t> leaf_class;
  };

  struct Thread {
    Name name = 0;
    int64_t os_id = 0;
  };

  // From jfrw.Process. A process that calls exec is one for each command.
  struct Process {
    int64_t pid = 0;
    Name program = 0;
    Name command = 0;
  };

  // By an index of `stacks`, `threads` or `names`.
  using Weights = std::map<uint32_t, Weight>;

  // The events of a view that share a lock's class, a reason or the like.
  struct Group {
    Weight total;
    Weights by_stack;
    Weights by_owner;  // Leaves out events whose owner is not known.
  };

  // The events of one thread, stack and span in a run of time slices, over
  // which their weight is spread evenly. Memory that is still held is at the
  // time of its allocation.
  struct Moment {
    uint32_t slice = 0;   // The first.
    uint32_t slices = 1;  // How many.
    uint32_t thread = 0;
    uint32_t stack = 0;
    // The name that the events give their span. Empty outside one.
    Name span = 0;
    uint32_t process = UINT32_MAX;  // An index of `processes`, if one is named.
    uint64_t count = 0;
    uint64_t size = 0;  // Bytes in a view of memory, and else nanoseconds.
  };

  // Slice 0 holds `start_nanos`, and the last `end_nanos`. The fewer, the more
  // distinct moments a recording has, but there are 64 at least unless it is
  // shorter than 64 ms.
  struct Slices {
    static constexpr uint32_t kMaxCount = 2048;

    int64_t origin = 0;  // Where slice 0 starts, in nanoseconds since 1970.
    int64_t nanos = 1;   // Of each.
    uint32_t count = 1;
  };

  // A time for which the garbage collector stopped the program.
  struct Pause {
    int64_t begin = 0;  // In nanoseconds since 1970.
    int64_t end = 0;
    Name name = 0;
  };

  struct Totals {
    Totals& operator+=(const Totals& other);

    // Whether every stack has a time, as samples of an unknown period do not.
    bool HasAllTimes() const;

    Weight total;
    Weights by_stack;
    Weights by_thread;
    std::map<Name, Group> by_group;
    // By an index of `processes`, and then by stack. Leaves out the chunks that
    // name no process.
    std::map<uint32_t, Weights> by_process;
    // In no order, and several may differ only in their weight. They add up to
    // `total`. Empty with Detail::kTotals.
    std::vector<Moment> moments;
  };

  // A row of the table of views, as it applies to this recording.
  struct View : Totals {
    // In the view's unit.
    uint64_t Amount(const Weight& weight) const {
      return unit == WeightUnit::kNanoseconds ? weight.nanos
             : unit == WeightUnit::kBytes     ? weight.bytes
                                              : weight.count;
    }

    uint64_t Amount(const Moment& moment) const {
      return unit == WeightUnit::kSamples ? moment.count : moment.size;
    }

    // "samples", "nanoseconds" or "bytes".
    std::string_view UnitName() const;

    // The same view with only the samples of these activities.
    View Part(std::initializer_list<Activity> activities) const;

    const ViewSpec* spec = nullptr;
    std::string name;  // These three are as in ViewSpec, and never empty.
    std::string title;
    std::string counted_as;
    WeightUnit unit = WeightUnit::kSamples;  // Never kNanosecondsOrSamples.
    std::map<Activity, Totals> by_activity;  // Only in the wall-clock view.
    std::set<std::string> events;            // The types that it counts.
    // Whether some of its bytes are the samples' own sizes, and not weights.
    bool has_raw_sizes = false;
    std::vector<std::string> notes;  // What a reader of its totals must know.
  };

  // Where the events of one RoutedEvent::sums were counted, which only the end
  // of the input decides.
  struct Route {
    std::optional<uint32_t> view;  // An index of `views`, if in any.
    Activity activity = Activity::kRunning;
  };

  struct Losses {
    bool cut_short = false;  // It was never stopped, or has not been yet.
    uint64_t outputs = 0;    // Times the file was removed, moved or truncated.
    uint64_t events_in_outputs = 0;  // Both from jfrw.OutputLost.
    uint64_t bytes = 0;              // jdk.DataLoss.
    Weights events;                  // jfrw.EventsLost, by the type's name.
    uint64_t cpu_samples = 0;        // jdk.CPUTimeSamplesLost.
    uint64_t unsampled_threads = 0;  // The largest jfrw.UnsampledThreads.
  };

  // jfrw.SafepointBias.
  struct Bias {
    uint64_t stacks = 0;
    uint64_t biased_stacks = 0;
  };

  // "java.util.HashMap.get", or a bare native symbol.
  std::string FullName(const Method& method) const;
  const Method& MethodOf(uint32_t frame) const {
    return methods[frames[frame].method];
  }

  std::deque<std::string> names;  // The first is empty.
  std::vector<Method> methods;
  std::vector<Frame> frames;
  std::vector<Stack> stacks;
  std::vector<Thread> threads;
  std::vector<Process> processes;

  // In the order of the table: each named row, even if it is empty, and a view
  // for each other kind of sample that occurs.
  std::vector<View> views;
  std::vector<Route> routes;  // By Sums::id().

  SpanSummary spans;  // Of the events that the filter keeps, as are the views.
  FilterOutcome filter;

  std::map<std::string, uint64_t> event_counts;  // Of every type that occurs.
  // The same for samples and events with a stack that are in no view.
  std::map<std::string, uint64_t> left_out;
  std::set<Name> clocks;  // jfrw.Clock. Empty for other writers.
  Losses losses;
  Bias bias;
  Slices slices;
  // The longest 100,000 that overlap the filter's range, in the order of time.
  std::vector<Pause> pauses;
  Weight all_pauses;  // Those and the rest.
  // Since 1970. The part of the recording that is in the filter's range.
  int64_t start_nanos = 0;
  int64_t end_nanos = 0;
};

// What the recording says that it lacks, as a phrase. Empty if nothing.
std::string ListLosses(const Profile& profile);

// "jdk.CPULoad (12), jfrw.Clock (1)" or "no events".
std::string ListEvents(const std::map<std::string, uint64_t>& counts);

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_PROFILE_H_
