#include "tools/cli/export/sample_types.h"

#include <algorithm>

#include "profile/views.h"

namespace jfrw::cli {
namespace {

using profile::Weight;

struct Names {
  std::string_view view;
  std::string_view count;
  std::string_view size;
  std::string_view period;
};

// Memory's counts are of samples, so they are not Go's `alloc_objects`.
constexpr Names kNames[] = {
    {profile::kCpuView, "samples", "cpu", "cpu"},
    {profile::kWallView, "wall_samples", "wall", "wall"},
    {profile::kLockView, "contentions", "delay", "mutex"},
    {profile::kOffCpuView, "off_cpu_events", "off_cpu", ""},
    {profile::kAllocationView, "alloc_samples", "alloc_space", "space"},
    {profile::kLiveView, "inuse_samples", "inuse_space", "space"},
    {profile::kNativeMemoryView, "malloc_samples", "malloc_bytes", "space"},
    {profile::kNativeLeakView, "unfreed_samples", "unfreed_bytes", "space"},
};

// Pyroscope names an OTLP profile after its period's type, so it must have one.
SampleTypes OnlyCount(std::string_view name) {
  return {{{name, "count", &Weight::count, true}}, name, "count", 1};
}

}  // namespace

int64_t SampleType::ValueOf(const Weight& weight) const {
  return static_cast<int64_t>(std::min<uint64_t>(weight.*measure, INT64_MAX));
}

SampleTypes SampleTypes::Of(const profile::Profile::View& view) {
  using enum profile::WeightUnit;
  const auto* const names =
      std::ranges::find(kNames, view.spec->name, &Names::view);
  if (names == std::end(kNames)) return OnlyCount(view.name);
  const bool is_cpu = names->view == profile::kCpuView;
  const bool is_lock = names->view == profile::kLockView;
  if (is_cpu ? !view.HasAllTimes() : view.unit == kSamples)
    return OnlyCount(names->count);

  // Pyroscope knows OTLP's CPU profile only as a count with a period.
  const SampleType count{names->count, "count", &Weight::count,
                         is_cpu || is_lock};
  const SampleType size =
      view.unit == kBytes
          ? SampleType{names->size, "bytes", &Weight::bytes, true}
          : SampleType{names->size, "nanoseconds", &Weight::nanos, !is_cpu};
  if (is_lock) return {{count, size}, names->period, "count", 1};
  // It knows time off the CPU only without a period.
  if (names->period.empty()) return {{count, size}};
  const int64_t mean = size.ValueOf(view.total) /
                       std::max<int64_t>(count.ValueOf(view.total), 1);
  return {{count, size}, names->period, size.unit, std::max<int64_t>(mean, 1)};
}

}  // namespace jfrw::cli
