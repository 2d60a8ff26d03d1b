#include "profile/views.h"

#include <algorithm>

namespace jfrw::profile {
namespace {

using enum Breakdown;

constexpr EventSource kCpuSources[] = {
    {.type = "jdk.ExecutionSample",
     .time_field = "samplingPeriod",
     .has_period_setting = true,
     .state_field = "state"},
    {.type = "jdk.CPUTimeSample",
     .time_field = "samplingPeriod",
     .has_period_setting = true},
    {.type = "datadog.ExecutionSample",
     .count_field = "weight",
     .time_field = "samplingPeriod",
     .has_period_setting = true},
};
constexpr ReportTable kCpuTables[] = {
    {kLeafMethod, "Hot methods, self"},
    {kAnyMethod, "Hot methods, with what they call"},
    {kThread, "Threads on the CPU"},
};

constexpr EventSource kWallSources[] = {
    {.type = "profiler.WallClockSample",
     .count_field = "samples",
     .time_field = "samplingPeriod",
     .has_period_setting = true,
     .extent_field = "timeSpan",
     .is_wall_clock = true,
     .state_field = "state"},
    {.type = "datadog.MethodSample",
     .count_field = "weight",
     .time_field = "samplingPeriod",
     .has_period_setting = true,
     .is_wall_clock = true},
};
constexpr ReportTable kWallTables[] = {
    {kActivity, "{title}"},
    {kWaitSite, "{title}, where threads wait"},
    {kRunningLeafMethod, "{title}, self, while running"},
    {kAnyMethod, "{title}, with what they call"},
    {kThread, "{title}, by thread"},
};

constexpr EventSource kLockSources[] = {
    {.type = "jdk.JavaMonitorEnter",
     .time_field = "duration",
     .extent_field = "duration",
     .group_class_field = "monitorClass",
     .owner_field = "previousOwner"},
    {.type = "jdk.ThreadPark",
     .time_field = "duration",
     .extent_field = "duration",
     .group_class_field = "parkedClass",
     .owner_field = "previousOwner",
     .only_parks_on_locks = true},
};
constexpr ReportTable kLockTables[] = {
    {kGroupWithOwnersAndWaiters, "Contended locks"},
    {kThread, "Threads waiting for locks"},
};

constexpr EventSource kOffCpuSources[] = {
    {.type = "jfrw.OffCpu",
     .time_field = "duration",
     .weight_field = "weight",
     .extent_field = "duration",
     .group_text_field = "reason"},
};
constexpr ReportTable kOffCpuTables[] = {
    {kGroup, "Off the CPU, by reason"},
    {kThread, "Threads off the CPU"},
};

constexpr EventSource kAllocationSources[] = {
    {.type = kAllocationSampleType,
     .bytes_field = "weight",
     .group_class_field = "objectClass"},
    // async-profiler puts its weight in tlabSize.
    {.type = "jdk.ObjectAllocationInNewTLAB",
     .bytes_field = "tlabSize",
     .yields_to = kAllocationSampleType,
     .group_class_field = "objectClass"},
    {.type = "jdk.ObjectAllocationOutsideTLAB",
     .bytes_field = "allocationSize",
     .yields_to = kAllocationSampleType,
     .group_class_field = "objectClass"},
    {.type = "datadog.ObjectSample",
     .bytes_field = "size",
     .factor_field = "weight",
     .group_class_field = "objectClass"},
};
constexpr EventSource kLiveSources[] = {
    {.type = kLiveObjectType,
     .role = EventRole::kLiveObject,
     .bytes_field = "allocationSize",
     .group_class_field = "objectClass"},
    {.type = kOldObjectType,
     .role = EventRole::kLiveObject,
     .bytes_field = "objectSize",
     .yields_to = kLiveObjectType,
     .group_class_field = "type",
     .group_struct_field = "object"},
};
constexpr ReportTable kObjectTables[] = {
    {kAllocationSite, "{title}, by site"},
    {kGroup, "{title}, by class"},
    {kThread, "{title}, by thread"},
};

constexpr EventSource kNativeMemorySources[] = {
    {.type = kMallocType, .role = EventRole::kBlock, .bytes_field = "size"},
};
constexpr EventSource kNativeLeakSources[] = {
    {.type = kFreeType, .role = EventRole::kRelease},
};
constexpr ReportTable kBlockTables[] = {
    {kNativeAllocationSite, "{title}, by site"},
    {kThread, "{title}, by thread"},
};

constexpr EventSource kOtherSources[] = {
    // Each period the JDK takes one thread that is in a native method, running
    // or blocked, so these measure neither CPU nor wall time.
    {.type = "jdk.NativeMethodSample", .time_field = "samplingPeriod"},
};
constexpr ReportTable kSampleTables[] = {
    {kLeafMethod, "{title}, self"},
    {kAnyMethod, "{title}, with what they call"},
    {kThread, "{title}, by thread"},
};

constexpr ViewSpec kViews[] = {
    {.name = kCpuView,
     .sources = kCpuSources,
     .unit = WeightUnit::kSamples,
     .title = "CPU",
     .counted_as = "CPU samples",
     .counted_when_empty = true,
     .count_column = "Samples",
     .tables = kCpuTables},
    {.name = kWallView,
     .sources = kWallSources,
     .unit = WeightUnit::kNanosecondsOrSamples,
     .title = "Wall clock",
     .counted_as = "wall-clock samples",
     .count_column = "Samples",
     .tables = kWallTables},
    {.name = kLockView,
     .sources = kLockSources,
     .unit = WeightUnit::kNanoseconds,
     .class_is_leaf = true,
     .title = "Lock",
     .counted_as = "lock waits",
     .counted_when_empty = true,
     .count_column = "Waits",
     .tables = kLockTables},
    {.name = kOffCpuView,
     .sources = kOffCpuSources,
     .unit = WeightUnit::kNanoseconds,
     .class_is_leaf = true,
     .title = "Off-CPU",
     .counted_as = "off-CPU",
     .counted_when_empty = true,
     .count_column = "Events",
     .tables = kOffCpuTables},
    {.name = kAllocationView,
     .sources = kAllocationSources,
     .unit = WeightUnit::kBytes,
     .class_is_leaf = true,
     .title = "Allocation",
     .counted_as = "allocation samples",
     .count_column = "Samples",
     .tables = kObjectTables},
    {.name = kLiveView,
     .sources = kLiveSources,
     .unit = WeightUnit::kBytes,
     .class_is_leaf = true,
     .remainder_of = kAllocationView,
     .title = "Live objects",
     .counted_as = "live objects",
     .count_column = "Samples",
     .tables = kObjectTables},
    {.name = kNativeMemoryView,
     .sources = kNativeMemorySources,
     .unit = WeightUnit::kBytes,
     .title = "Native allocation",
     .counted_as = "native allocations",
     .count_column = "Samples",
     .tables = kBlockTables},
    {.name = kNativeLeakView,
     .sources = kNativeLeakSources,
     .unit = WeightUnit::kBytes,
     .remainder_of = kNativeMemoryView,
     .title = "Unfreed native memory",
     .counted_as = "unfreed blocks",
     .count_column = "Samples",
     .tables = kBlockTables},
    {.name = kViewPerEvent,
     .sources = kOtherSources,
     .unit = WeightUnit::kSamples,
     .count_column = "Samples",
     .tables = kSampleTables},
};

const EventSource* SourceIn(const ViewSpec& view, std::string_view type) {
  const auto found = std::ranges::find(view.sources, type, &EventSource::type);
  return found == view.sources.end() ? nullptr : &*found;
}

}  // namespace

std::span<const ViewSpec> ViewSpecs() { return kViews; }

const ViewSpec& ViewNamed(std::string_view name) {
  return *std::ranges::find(kViews, name, &ViewSpec::name);
}

const EventSource* FindSource(std::string_view type) {
  for (const ViewSpec& view : kViews) {
    if (const EventSource* const source = SourceIn(view, type)) return source;
  }
  return nullptr;
}

const ViewSpec& ViewListing(const EventSource& source) {
  return *std::ranges::find_if(kViews, [&](const ViewSpec& view) {
    return SourceIn(view, source.type) != nullptr;
  });
}

}  // namespace jfrw::profile
