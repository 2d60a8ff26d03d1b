#include "profile/rewrite/event_roles.h"

#include <algorithm>
#include <cstddef>
#include <iterator>

#include "profile/rewrite/type_union.h"

namespace jfrw::rewrite {

namespace {

constexpr std::string_view kDescriptions[] = {
    kActiveSetting,
    "datadog.DatadogProfilerConfig",
    "jdk.ActiveRecording",
    "jdk.BooleanFlag",
    "jdk.CPUInformation",
    "jdk.CPUTimeStampCounter",
    "jdk.CodeCacheConfiguration",
    "jdk.CodeSweeperConfiguration",
    "jdk.CompilerConfiguration",
    "jdk.ContainerConfiguration",
    "jdk.DoubleFlag",
    "jdk.GCConfiguration",
    "jdk.GCHeapConfiguration",
    "jdk.GCSurvivorConfiguration",
    "jdk.GCTLABConfiguration",
    "jdk.InitialEnvironmentVariable",
    "jdk.InitialSecurityProperty",
    "jdk.InitialSystemProperty",
    "jdk.IntFlag",
    "jdk.JVMInformation",
    "jdk.JavaAgent",
    "jdk.LongFlag",
    "jdk.ModuleExport",
    "jdk.ModuleRequire",
    "jdk.NativeAgent",
    "jdk.NativeLibrary",
    "jdk.OSInformation",
    "jdk.StringFlag",
    "jdk.SystemProcess",
    "jdk.UnsignedIntFlag",
    "jdk.UnsignedLongFlag",
    "jdk.VirtualizationInformation",
    "jdk.YoungGenerationConfiguration",
    "jfrw.Clock",
    "jfrw.Process",
    "jfrw.UnsampledThreads",
    "jfrw.Version",
};
static_assert(std::size(kDescriptions) <= 8 * sizeof(Descriptions));

constexpr std::string_view kBookkeeping[] = {
    kActiveSetting,
    "datadog.DatadogProfilerConfig",
    "jdk.CPUTimeSamplesLost",
    "jdk.DataLoss",
    "jfrw.Clock",
    "jfrw.EventsLost",
    "jfrw.OutputLost",
    "jfrw.Process",
    "jfrw.SafepointBias",
    "jfrw.UnsampledThreads",
};

bool IsTicks(const format::Type& type, size_t index, TimeUnit::Kind kind) {
  if (index >= type.fields.size()) return false;
  const format::Member& field = type.fields[index];
  const TimeUnit unit = TimeUnit::Of(type, index);
  return unit.kind == kind && unit.per_second == TimeUnit::kTicks &&
         !field.array && field.type->form == format::Type::Form::kVarint;
}

}  // namespace

Descriptions DescriptionBit(std::string_view type) {
  const auto* const found = std::ranges::find(kDescriptions, type);
  if (found == std::end(kDescriptions)) return 0;
  return Descriptions{1} << (found - kDescriptions);
}

bool IsBookkeeping(std::string_view type) {
  return std::ranges::count(kBookkeeping, type) != 0;
}

std::optional<BatchFields> BatchFields::Of(const format::Type& type) {
  if (type.name != "profiler.WallClockSample" || !type.all_varints)
    return std::nullopt;
  const BatchFields fields{type.IndexOf("samples"), type.IndexOf("timeSpan")};
  if (fields.samples <= 0 || type.fields[fields.samples].pooled ||
      fields.time_span <= 0 ||
      !IsTicks(type, fields.time_span, TimeUnit::Kind::kSpan)) {
    return std::nullopt;
  }
  return fields;
}

EventTimes::EventTimes(const format::Type& type)
    : has_start_(IsTicks(type, 0, TimeUnit::Kind::kTickTime)),
      has_duration_(IsTicks(type, 1, TimeUnit::Kind::kSpan) &&
                    type.fields[1].name == "duration"),
      batch_(has_duration_ ? std::nullopt : BatchFields::Of(type)) {}

}  // namespace jfrw::rewrite
