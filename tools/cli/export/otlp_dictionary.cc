#include "tools/cli/export/otlp_dictionary.h"

#include <initializer_list>

#include "tools/cli/export/frames.h"

namespace jfrw::cli {
namespace {

using profile::Profile;

// The most that an entry takes, without its text or a stack's indexes.
constexpr size_t kEntryBytes = 36;

std::string BigEndian(std::initializer_list<uint64_t> words) {
  std::string bytes;
  for (const uint64_t word : words) {
    for (int shift = 56; shift >= 0; shift -= 8)
      bytes.push_back(static_cast<char>(word >> shift));
  }
  return bytes;
}

}  // namespace

OtlpDictionary::OtlpDictionary(const Profile& profile)
    : profile_(profile),
      bytes_(2 * kEntryBytes),
      stacks_{std::vector<int32_t>(profile.stacks.size())},
      locations_{std::vector<int32_t>(profile.frames.size())},
      functions_{std::vector<int32_t>(profile.methods.size())} {
  otlp_Dictionary_add_mapping_table(unwritten_, arena_.get());
  otlp_Dictionary_add_location_table(unwritten_, arena_.get());
  otlp_Dictionary_add_function_table(unwritten_, arena_.get());
  otlp_Dictionary_add_attribute_table(unwritten_, arena_.get());
  otlp_Dictionary_add_stack_table(unwritten_, arena_.get());
  AddLink({}, 0);  // Some decoders want ids of full length even here.
}

void OtlpDictionary::AddLink(profile::TraceId trace, uint64_t span_id) {
  otlp_Link* const out =
      otlp_Dictionary_add_link_table(unwritten_, arena_.get());
  otlp_Link_set_trace_id(out, arena_.Copy(BigEndian({trace.high, trace.low})));
  otlp_Link_set_span_id(out, arena_.Copy(BigEndian({span_id})));
  last_trace_ = trace;
  last_span_id_ = span_id;
  bytes_ += kEntryBytes;
}

int32_t OtlpDictionary::Link(const SampleStore::Key& sample) {
  if (!sample.has_ids()) return 0;
  if (sample.trace == last_trace_ && sample.span_id == last_span_id_)
    return last_link_;
  AddLink(sample.trace, sample.span_id);
  return ++last_link_;
}

int32_t OtlpDictionary::Attribute(const SampleLabel& label) {
  const auto [entry, is_new] = attributes_.try_emplace(
      {label.otlp_key, label.text, label.number}, attributes_.size() + 1);
  if (!is_new) return entry->second;
  otlp_Attribute* const out =
      otlp_Dictionary_add_attribute_table(unwritten_, arena_.get());
  otlp_Attribute_set_key_strindex(out, String(label.otlp_key));
  otlp_AnyValue* const value = otlp_Attribute_mutable_value(out, arena_.get());
  if (label.text.empty()) {
    otlp_AnyValue_set_int_value(value, label.number);
  } else {
    otlp_AnyValue_set_string_value(value,
                                   {label.text.data(), label.text.size()});
  }
  bytes_ += kEntryBytes + label.text.size();
  return entry->second;
}

int32_t OtlpDictionary::Mapping(Profile::Name library) {
  if (profile_.names[library].empty()) return 0;
  const auto [entry, is_new] =
      mappings_.try_emplace(library, mappings_.size() + 1);
  if (is_new) {
    otlp_Mapping_set_filename_strindex(
        otlp_Dictionary_add_mapping_table(unwritten_, arena_.get()),
        String(profile_.names[library]));
    bytes_ += kEntryBytes;
  }
  return entry->second;
}

int32_t OtlpDictionary::Function(uint32_t index) {
  if (functions_.indexes[index] != 0) return functions_.indexes[index];
  const Profile::Method& method = profile_.methods[index];
  otlp_Function* const out =
      otlp_Dictionary_add_function_table(unwritten_, arena_.get());
  otlp_Function_set_name_strindex(out, strings_.Add(profile_.FullName(method)));
  otlp_Function_set_filename_strindex(out,
                                      String(SourceFileOf(profile_, method)));
  bytes_ += kEntryBytes;
  return functions_.indexes[index] = ++functions_.last;
}

int32_t OtlpDictionary::Location(uint32_t index) {
  if (locations_.indexes[index] != 0) return locations_.indexes[index];
  const Profile::Frame& frame = profile_.frames[index];
  otlp_Location* const out =
      otlp_Dictionary_add_location_table(unwritten_, arena_.get());
  otlp_Location_set_mapping_index(out, Mapping(frame.library));
  otlp_Line* const line = otlp_Location_add_lines(out, arena_.get());
  otlp_Line_set_function_index(line, Function(frame.method));
  otlp_Line_set_line(line, frame.line);
  if (const std::string_view type = FrameTypeOf(profile_, frame);
      !type.empty()) {
    otlp_Location_add_attribute_indices(
        out, Attribute({.otlp_key = "profile.frame.type", .text = type}),
        arena_.get());
  }
  bytes_ += kEntryBytes;
  return locations_.indexes[index] = ++locations_.last;
}

int32_t OtlpDictionary::Stack(uint32_t index) {
  if (stacks_.indexes[index] != 0) return stacks_.indexes[index];
  const std::vector<uint32_t>& frames = profile_.stacks[index].frames;
  int32_t* location = otlp_Stack_resize_location_indices(
      otlp_Dictionary_add_stack_table(unwritten_, arena_.get()), frames.size(),
      arena_.get());
  for (const uint32_t frame : frames) *location++ = Location(frame);
  bytes_ += kEntryBytes + frames.size() * kIndexBytes;
  return stacks_.indexes[index] = ++stacks_.last;
}

size_t OtlpDictionary::MaxBytesOf(
    uint32_t stack, const std::vector<SampleLabel>& labels) const {
  size_t bytes = 2 * kEntryBytes;  // The stack and a link.
  for (const SampleLabel& label : labels)
    bytes += 2 * kEntryBytes + label.text.size();  // With its key.
  if (stacks_.indexes[stack] != 0) return bytes;
  for (const uint32_t index : profile_.stacks[stack].frames) {
    bytes += kIndexBytes;
    if (locations_.indexes[index] != 0) continue;
    // A location, function, mapping and attribute, and their strings. The class
    // is in the function's name and in its file.
    const Profile::Method& method = profile_.MethodOf(index);
    bytes += 6 * kEntryBytes + 2 * profile_.names[method.class_name].size() +
             profile_.names[method.name].size() +
             profile_.names[profile_.frames[index].library].size();
  }
  return bytes;
}

void OtlpDictionary::AppendTo(std::string& request) {
  const std::vector<std::string> strings = strings_.TakeUnwritten();
  for (const std::string& text : strings) {
    otlp_Dictionary_add_string_table(unwritten_, {text.data(), text.size()},
                                     arena_.get());
  }
  otlp_Request* const out = otlp_Request_new(arena_.get());
  otlp_Request_set_dictionary(out, unwritten_);
  size_t size = 0;
  const char* const bytes = otlp_Request_serialize(out, arena_.get(), &size);
  request.append(bytes, size);
  arena_ = Arena();
  unwritten_ = otlp_Dictionary_new(arena_.get());
  bytes_ = 0;
}

}  // namespace jfrw::cli
