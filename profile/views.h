// The table of views. A row says which events a view adds up, how it weighs
// them and how it is worded. The rest of this library, `jfrw report` and
// `jfrw flame` follow the rows, so a new view is a new row in views.cc.
#ifndef JFRW_PROFILE_VIEWS_H_
#define JFRW_PROFILE_VIEWS_H_

#include <cstdint>
#include <span>
#include <string_view>

namespace jfrw::profile {

// What becomes of an event.
enum class EventRole : uint8_t {
  kSummed,
  kLiveObject,  // Summed if it is in its process's last snapshot.
  kBlock,       // Summed, and again in kNativeLeakView unless it is released.
  kRelease,
};

// How to read one event type. A field whose name is empty, or that a recording
// lacks, is not read.
struct EventSource {
  std::string_view type;
  EventRole role = EventRole::kSummed;
  // How many samples one event stands for. Without it, one.
  std::string_view count_field;
  // The time that one event stands for, in ticks.
  std::string_view time_field;
  // Takes its place in a recording that has it.
  std::string_view weight_field;
  // The bytes that one event stands for, and a float to multiply them by.
  std::string_view bytes_field;
  std::string_view factor_field;
  // A type that measures the same, and is counted instead where both occur.
  std::string_view yields_to;
  // Whether the recording's settings give the time of a sample that has none.
  bool has_period_setting = false;
  // How long after its start the event ends, in ticks.
  std::string_view extent_field;
  // Whether the events sample threads whatever they are doing.
  bool is_wall_clock = false;
  // A thread state, which can send a sample to another view (SampleRouter).
  std::string_view state_field;
  // What the events are grouped by: a class, or else a string.
  std::string_view group_class_field;
  std::string_view group_text_field;
  // The struct that has `group_class_field`, if the event itself does not.
  std::string_view group_struct_field;
  // The thread that held what was waited for.
  std::string_view owner_field;
  // Whether only the events that LockParkFilter keeps belong in the view.
  bool only_parks_on_locks = false;
};

// What a view's flame graph and collapsed stacks weigh.
enum class WeightUnit : uint8_t {
  kSamples,
  kNanoseconds,
  kNanosecondsOrSamples,  // Samples if the time of any is unknown.
  kBytes,                 // Samples if none has a size.
};

// What the rows of a table in the report are.
enum class Breakdown : uint8_t {
  kLeafMethod,
  kAnyMethod,  // Each method with its callees.
  kThread,
  kGroup,
  kGroupWithOwnersAndWaiters,
  kActivity,  // Running, waiting and idle. The other tables leave out the idle.
  kWaitSite,
  kRunningLeafMethod,
  kAllocationSite,
  kNativeAllocationSite,
};

struct ReportTable {
  Breakdown rows;
  std::string_view heading;  // "{title}" stands for the view's.
};

struct ViewSpec {
  // The value of --view. The row named kViewPerEvent gives one view for each
  // event name, which is then also its `title` and `counted_as`.
  std::string_view name;
  std::span<const EventSource> sources;
  WeightUnit unit = WeightUnit::kSamples;
  // Whether an event's group, a class or a reason, ends its stack in a flame
  // graph.
  bool class_is_leaf = false;
  // If it holds what is left of another view's bytes, that view's name.
  std::string_view remainder_of;

  std::string_view title;
  // Follows the count in the report's summary: "12 lock waits".
  std::string_view counted_as;
  bool counted_when_empty = false;
  std::string_view count_column;
  std::span<const ReportTable> tables;
};

// The rows between which SampleRouter moves samples.
inline constexpr std::string_view kCpuView = "cpu";
inline constexpr std::string_view kWallView = "wall";
inline constexpr std::string_view kViewPerEvent;

inline constexpr std::string_view kLockView = "lock";
inline constexpr std::string_view kOffCpuView = "offcpu";
inline constexpr std::string_view kAllocationView = "alloc";
inline constexpr std::string_view kLiveView = "live";
inline constexpr std::string_view kNativeMemoryView = "nativemem";
inline constexpr std::string_view kNativeLeakView = "nativeleak";

inline constexpr std::string_view kAllocationSampleType =
    "jdk.ObjectAllocationSample";
inline constexpr std::string_view kLiveObjectType = "profiler.LiveObject";
inline constexpr std::string_view kOldObjectType = "jdk.OldObjectSample";
inline constexpr std::string_view kMallocType = "profiler.Malloc";
inline constexpr std::string_view kFreeType = "profiler.Free";

// The table, in the order in which views are shown. The first is the default.
std::span<const ViewSpec> ViewSpecs();

// `name` must be in the table.
const ViewSpec& ViewNamed(std::string_view name);

// The entry for an event type, or null if no view lists it.
const EventSource* FindSource(std::string_view type);

// The row that lists `source`, which must come from FindSource().
const ViewSpec& ViewListing(const EventSource& source);

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_VIEWS_H_
