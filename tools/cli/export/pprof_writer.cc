#include "tools/cli/export/pprof_writer.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/version.h"
#include "jfr_format/utf8.h"
#include "tools/cli/export/arena.h"
#include "tools/cli/export/frames.h"
#include "tools/cli/export/pprof.upb.h"
#include "tools/cli/export/sample_types.h"
#include "tools/cli/export/string_table.h"

namespace jfrw::cli {
namespace {

using profile::Profile;
using Sample = ExportSource::Sample;

constexpr size_t kPartBytes = size_t{1} << 20;

// Protocol buffers that are concatenated read as one whose lists are joined. So
// this writes the profile in parts, and holds only the current one.
class PprofWriter {
 public:
  PprofWriter(const ExportSource& source, ByteSink write)
      : source_(source),
        profile_(source.profile),
        write_(write),
        locations_(profile_.frames.size()),
        functions_(profile_.methods.size()) {}

  void AddHeader(const std::vector<std::string>& comments);
  absl::Status AddSample(const Sample& sample, size_t view,
                         const std::vector<SampleLabel>& labels);
  absl::Status WritePart();

 private:
  void SetType(pprof_ValueType* type, std::string_view name,
               std::string_view unit);
  void AddLabel(pprof_Sample* sample, std::string_view key, int64_t text,
                int64_t number = 0);
  void AddIds(pprof_Sample* out, const Sample& sample);
  uint32_t LocationOf(uint32_t index);
  uint32_t FunctionOf(uint32_t index);
  uint32_t MappingOf(Profile::Name library);

  const ExportSource& source_;
  const Profile& profile_;
  const ByteSink write_;

  Arena arena_;
  pprof_Profile* part_ = pprof_Profile_new(arena_.get());
  size_t part_bytes_ = 0;  // Roughly, of its samples in memory.

  // For each view, its first column and its types.
  std::vector<std::pair<size_t, SampleTypes>> views_;
  size_t columns_ = 0;
  StringTable strings_;
  // Ids, by the profile's index. 0 until they are written.
  std::vector<uint32_t> locations_;
  std::vector<uint32_t> functions_;
  absl::flat_hash_map<Profile::Name, uint32_t> mappings_;
  uint32_t last_location_ = 0;
  uint32_t last_function_ = 0;
  // The last of each, and the index of its text.
  std::pair<profile::TraceId, int32_t> trace_;
  std::pair<uint64_t, int32_t> span_;
};

void PprofWriter::SetType(pprof_ValueType* type, std::string_view name,
                          std::string_view unit) {
  pprof_ValueType_set_type(type, strings_.IndexOf(name));
  pprof_ValueType_set_unit(type, strings_.IndexOf(unit));
}

void PprofWriter::AddHeader(const std::vector<std::string>& comments) {
  upb_Arena* const arena = arena_.get();
  pprof_Profile_add_comment(
      part_, strings_.Add(absl::StrCat("jfrw ", internal::kVersion)), arena);
  for (const std::string& comment : comments) {
    std::string storage;
    pprof_Profile_add_comment(
        part_, strings_.IndexOf(format::ToValidUtf8(comment, storage)), arena);
  }
  for (const Profile::View* view : source_.views) {
    views_.emplace_back(columns_, SampleTypes::Of(*view));
    for (const SampleType& type : views_.back().second.types) {
      SetType(pprof_Profile_add_sample_type(part_, arena), type.name,
              type.unit);
      ++columns_;
    }
  }
  const SampleTypes& first = views_.front().second;
  pprof_Profile_set_default_sample_type(
      part_, strings_.IndexOf(first.types.back().name));
  if (first.period != 0) {
    SetType(pprof_Profile_mutable_period_type(part_, arena), first.period_name,
            first.period_unit);
    pprof_Profile_set_period(part_, first.period);
  }
  pprof_Profile_set_time_nanos(part_, profile_.start_nanos);
  pprof_Profile_set_duration_nanos(part_,
                                   profile_.end_nanos - profile_.start_nanos);
  // pprof takes the first mapping for the program, which no library is.
  MappingOf(0);
}

uint32_t PprofWriter::MappingOf(Profile::Name library) {
  const auto [entry, is_new] =
      mappings_.try_emplace(library, mappings_.size() + 1);
  if (is_new) {
    pprof_Mapping* const out = pprof_Profile_add_mapping(part_, arena_.get());
    pprof_Mapping_set_id(out, entry->second);
    pprof_Mapping_set_filename(out, strings_.IndexOf(profile_.names[library]));
    pprof_Mapping_set_has_functions(out, true);  // Or pprof looks for symbols.
  }
  return entry->second;
}

uint32_t PprofWriter::FunctionOf(uint32_t index) {
  uint32_t& id = functions_[index];
  if (id != 0) return id;
  const Profile::Method& method = profile_.methods[index];
  pprof_Function* const out = pprof_Profile_add_function(part_, arena_.get());
  pprof_Function_set_id(out, id = ++last_function_);
  pprof_Function_set_name(out, strings_.Add(profile_.FullName(method)));
  pprof_Function_set_filename(out,
                              strings_.IndexOf(SourceFileOf(profile_, method)));
  return id;
}

uint32_t PprofWriter::LocationOf(uint32_t index) {
  uint32_t& id = locations_[index];
  if (id != 0) return id;
  const Profile::Frame& frame = profile_.frames[index];
  pprof_Location* const out = pprof_Profile_add_location(part_, arena_.get());
  pprof_Location_set_id(out, id = ++last_location_);
  pprof_Location_set_mapping_id(out, MappingOf(frame.library));
  pprof_Line* const line = pprof_Location_add_line(out, arena_.get());
  pprof_Line_set_function_id(line, FunctionOf(frame.method));
  pprof_Line_set_line(line, frame.line);
  return id;
}

void PprofWriter::AddLabel(pprof_Sample* sample, std::string_view key,
                           int64_t text, int64_t number) {
  pprof_Label* const label = pprof_Sample_add_label(sample, arena_.get());
  pprof_Label_set_key(label, strings_.IndexOf(key));
  pprof_Label_set_str(label, text);
  pprof_Label_set_num(label, number);
}

void PprofWriter::AddIds(pprof_Sample* out, const Sample& sample) {
  if (!sample.trace.empty()) {
    if (sample.trace != trace_.first)
      trace_ = {sample.trace, strings_.Add(sample.trace.ToHex())};
    AddLabel(out, "trace_id", trace_.second);
  }
  if (sample.span_id != 0) {
    if (sample.span_id != span_.first) {
      span_ = {sample.span_id, strings_.Add(absl::StrCat(absl::Hex(
                                   sample.span_id, absl::kZeroPad16)))};
    }
    AddLabel(out, "span_id", span_.second);
  }
}

absl::Status PprofWriter::AddSample(const Sample& sample, size_t view,
                                    const std::vector<SampleLabel>& labels) {
  upb_Arena* const arena = arena_.get();
  pprof_Sample* const out = pprof_Profile_add_sample(part_, arena);
  const std::vector<uint32_t>& frames = profile_.stacks[sample.stack].frames;
  uint64_t* id = pprof_Sample_resize_location_id(out, frames.size(), arena);
  for (const uint32_t frame : frames) *id++ = LocationOf(frame);

  int64_t* value = pprof_Sample_resize_value(out, columns_, arena);
  std::fill_n(value, columns_, 0);
  value += views_[view].first;
  for (const SampleType& type : views_[view].second.types)
    *value++ = type.ValueOf(sample.weight);

  for (const SampleLabel& label : labels)
    AddLabel(out, label.pprof_key, strings_.IndexOf(label.text), label.number);
  AddIds(out, sample);
  for (const auto& [key, text] : source_.attributes)
    AddLabel(out, key, strings_.IndexOf(text));

  constexpr size_t kSampleBytes = 512;
  part_bytes_ += kSampleBytes + frames.size() * sizeof *id;
  return part_bytes_ + strings_.unwritten_bytes() < kPartBytes
             ? absl::OkStatus()
             : WritePart();
}

absl::Status PprofWriter::WritePart() {
  const std::vector<std::string> strings = strings_.TakeUnwritten();
  for (const std::string& text : strings) {
    pprof_Profile_add_string_table(part_, {text.data(), text.size()},
                                   arena_.get());
  }
  size_t size = 0;
  const char* const bytes = pprof_Profile_serialize(part_, arena_.get(), &size);
  JFRW_RETURN_IF_ERROR(write_({bytes, size}));
  arena_ = Arena();
  part_ = pprof_Profile_new(arena_.get());
  part_bytes_ = 0;
  return absl::OkStatus();
}

}  // namespace

absl::Status WritePprof(const ExportSource& source,
                        const std::vector<std::string>& comments,
                        ByteSink write) {
  PprofWriter writer(source, write);
  writer.AddHeader(comments);
  JFRW_RETURN_IF_ERROR(writer.WritePart());
  JFRW_RETURN_IF_ERROR(source.ForEachSample(
      [&](const Sample& sample, size_t view, const auto& labels) {
        return writer.AddSample(sample, view, labels);
      }));
  return writer.WritePart();
}

}  // namespace jfrw::cli
