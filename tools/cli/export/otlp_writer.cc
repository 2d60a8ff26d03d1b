#include "tools/cli/export/otlp_writer.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/version.h"
#include "tools/cli/export/arena.h"
#include "tools/cli/export/otlp.upb.h"
#include "tools/cli/export/otlp_dictionary.h"
#include "tools/cli/export/sample_types.h"

namespace jfrw::cli {
namespace {

using Sample = ExportSource::Sample;

// Pyroscope's default limit.
constexpr size_t kMaxProfileSamples = 16'000;

// The most that each takes when encoded, without its text and its children.
constexpr size_t kResourceBytes = 64;
constexpr size_t kAttributeBytes = 24;
constexpr size_t kProfileBytes = 128;
constexpr size_t kSampleBytes = 30;

class OtlpWriter {
 public:
  OtlpWriter(const ExportSource& source, size_t max_part_bytes, ByteSink write);

  absl::Status AddSample(const Sample& sample, size_t view,
                         const std::vector<SampleLabel>& labels);
  absl::Status WritePart();  // Unless it is empty.

 private:
  // A profile has one sample type.
  struct Column {
    size_t view;
    SampleType type;
    int64_t period;
    // A reader multiplies such a count by the period. So samples at another
    // interval than the view's mean go to a column whose period is 1 ns.
    bool counts_periods = false;
    std::vector<otlp_Profile*> profiles;  // In the current part.
    size_t samples = 0;                   // In the last of them.
  };

  void StartPart();
  void StartProfile(Column& column);
  void SetType(otlp_ValueType* type, std::string_view name,
               std::string_view unit);
  void Add(Column& column, const Sample& sample,
           const std::vector<SampleLabel>& labels);

  const ExportSource& source_;
  const size_t max_part_bytes_;
  const ByteSink write_;
  std::vector<SampleTypes> views_;
  std::vector<Column> columns_;
  OtlpDictionary dictionary_;

  // The current part, but for its dictionary.
  Arena arena_;
  otlp_Request* request_ = nullptr;
  otlp_ScopeProfiles* scope_ = nullptr;
  size_t bytes_ = 0;
};

OtlpWriter::OtlpWriter(const ExportSource& source, size_t max_part_bytes,
                       ByteSink write)
    : source_(source),
      max_part_bytes_(max_part_bytes),
      write_(write),
      dictionary_(source.profile) {
  for (size_t view = 0; view < source.views.size(); ++view) {
    views_.push_back(SampleTypes::Of(*source.views[view]));
    for (const SampleType& type : views_.back().types) {
      if (!type.is_in_otlp) continue;
      const SampleTypes& types = views_.back();
      const bool counts_periods = type.measure == &profile::Weight::count &&
                                  types.period_unit == "nanoseconds";
      columns_.push_back({view, type, types.period, counts_periods});
      if (!counts_periods) continue;
      columns_.push_back({view, type, 1, true});
      columns_.back().type.measure = &profile::Weight::nanos;
    }
  }
}

void OtlpWriter::StartPart() {
  upb_Arena* const arena = arena_.get();
  request_ = otlp_Request_new(arena);
  otlp_ResourceProfiles* const profiles =
      otlp_Request_add_resource_profiles(request_, arena);
  otlp_Resource* const resource =
      otlp_ResourceProfiles_mutable_resource(profiles, arena);
  bytes_ = kResourceBytes;
  for (const auto& [key, text] : source_.attributes) {
    otlp_KeyValue* const pair = otlp_Resource_add_attributes(resource, arena);
    otlp_KeyValue_set_key(pair, arena_.Copy(key));
    otlp_AnyValue_set_string_value(otlp_KeyValue_mutable_value(pair, arena),
                                   arena_.Copy(text));
    bytes_ += kAttributeBytes + key.size() + text.size();
  }
  scope_ = otlp_ResourceProfiles_add_scope_profiles(profiles, arena);
  otlp_Scope* const scope = otlp_ScopeProfiles_mutable_scope(scope_, arena);
  otlp_Scope_set_name(scope, arena_.Copy("jfrw"));
  otlp_Scope_set_version(scope, arena_.Copy(internal::kVersion));
}

void OtlpWriter::SetType(otlp_ValueType* type, std::string_view name,
                         std::string_view unit) {
  otlp_ValueType_set_type_strindex(type, dictionary_.String(name));
  otlp_ValueType_set_unit_strindex(type, dictionary_.String(unit));
}

void OtlpWriter::StartProfile(Column& column) {
  upb_Arena* const arena = arena_.get();
  otlp_Profile* const out =
      column.profiles.emplace_back(otlp_Profile_new(arena));
  SetType(otlp_Profile_mutable_sample_type(out, arena), column.type.name,
          column.type.unit);
  if (const SampleTypes& view = views_[column.view]; view.period != 0) {
    SetType(otlp_Profile_mutable_period_type(out, arena), view.period_name,
            view.period_unit);
    otlp_Profile_set_period(out, column.period);
  }
  const profile::Profile& profile = source_.profile;
  const auto [begin, end] = source_.time.value_or(
      profile::Period{profile.start_nanos, profile.end_nanos});
  otlp_Profile_set_time_unix_nano(out, begin);
  otlp_Profile_set_duration_nano(out, end - begin);
  column.samples = 0;
  bytes_ += kProfileBytes;
}

void OtlpWriter::Add(Column& column, const Sample& sample,
                     const std::vector<SampleLabel>& labels) {
  if (request_ == nullptr) StartPart();
  if (column.profiles.empty() || column.samples >= kMaxProfileSamples)
    StartProfile(column);
  upb_Arena* const arena = arena_.get();
  otlp_Sample* const out =
      otlp_Profile_add_samples(column.profiles.back(), arena);
  otlp_Sample_set_stack_index(out, dictionary_.Stack(sample.stack));
  for (const SampleLabel& label : labels) {
    otlp_Sample_add_attribute_indices(out, dictionary_.Attribute(label), arena);
  }
  otlp_Sample_set_link_index(out, dictionary_.Link(sample));
  otlp_Sample_add_values(out, column.type.ValueOf(sample.weight), arena);
  ++column.samples;
  bytes_ += kSampleBytes + labels.size() * kIndexBytes;
}

absl::Status OtlpWriter::AddSample(const Sample& sample, size_t view,
                                   const std::vector<SampleLabel>& labels) {
  for (Column& column : columns_) {
    if (column.view != view) continue;
    const bool has_mean_period =
        sample.weight.nanos == sample.weight.count * views_[view].period;
    if (column.counts_periods &&
        has_mean_period != (column.type.measure == &profile::Weight::count))
      continue;
    if (request_ != nullptr) {
      // It may start a profile, which adds the strings of its types.
      const size_t more = kSampleBytes + labels.size() * kIndexBytes +
                          2 * kProfileBytes + column.type.name.size() +
                          dictionary_.MaxBytesOf(sample.stack, labels);
      if (bytes_ + dictionary_.unwritten_bytes() + more > max_part_bytes_)
        JFRW_RETURN_IF_ERROR(WritePart());
    }
    Add(column, sample, labels);
  }
  return absl::OkStatus();
}

absl::Status OtlpWriter::WritePart() {
  if (request_ == nullptr) return absl::OkStatus();
  // In the order of the views, since a viewer opens on the first profile.
  std::vector<otlp_Profile*> profiles;
  for (Column& column : columns_) {
    std::ranges::copy(std::exchange(column.profiles, {}),
                      std::back_inserter(profiles));
  }
  std::ranges::copy(profiles, otlp_ScopeProfiles_resize_profiles(
                                  scope_, profiles.size(), arena_.get()));
  size_t size = 0;
  const char* const bytes =
      otlp_Request_serialize(request_, arena_.get(), &size);
  std::string part(bytes, size);
  arena_ = Arena();
  request_ = nullptr;
  dictionary_.AppendTo(part);
  return write_(part);
}

}  // namespace

absl::Status WriteOtlp(const ExportSource& source, size_t max_part_bytes,
                       ByteSink write) {
  OtlpWriter writer(source, max_part_bytes, write);
  JFRW_RETURN_IF_ERROR(source.ForEachSample(
      [&](const Sample& sample, size_t view, const auto& labels) {
        return writer.AddSample(sample, view, labels);
      }));
  return writer.WritePart();
}

}  // namespace jfrw::cli
