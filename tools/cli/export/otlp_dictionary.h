#ifndef JFRW_TOOLS_CLI_EXPORT_OTLP_DICTIONARY_H_
#define JFRW_TOOLS_CLI_EXPORT_OTLP_DICTIONARY_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "profile/profile.h"
#include "tools/cli/export/arena.h"
#include "tools/cli/export/otlp.upb.h"
#include "tools/cli/export/source.h"
#include "tools/cli/export/string_table.h"

namespace jfrw::cli {

// The most that an index into one of its tables takes.
inline constexpr size_t kIndexBytes = 5;

// The tables of an OTLP request. The methods that return an index add the entry
// if it is new.
class OtlpDictionary {
 public:
  explicit OtlpDictionary(const profile::Profile& profile);

  int32_t String(std::string_view text) { return strings_.IndexOf(text); }
  int32_t Stack(uint32_t index);
  int32_t Attribute(const SampleLabel& label);   // Its text must last.
  int32_t Link(const SampleStore::Key& sample);  // Only the last is remembered.

  // At least the encoded size of the entries that are not yet written, and what
  // these would add to that.
  size_t unwritten_bytes() const { return bytes_ + strings_.unwritten_bytes(); }
  size_t MaxBytesOf(uint32_t stack,
                    const std::vector<SampleLabel>& labels) const;

  // Appends those entries to an encoded request.
  void AppendTo(std::string& request);

 private:
  // Gives entries their indexes, from 1, in the order in which they are added.
  struct Numbering {
    std::vector<int32_t> indexes;  // By the profile's. 0 until it is added.
    int32_t last = 0;
  };

  int32_t Location(uint32_t index);
  int32_t Function(uint32_t index);
  int32_t Mapping(profile::Profile::Name library);
  void AddLink(profile::TraceId trace, uint64_t span_id);

  const profile::Profile& profile_;
  Arena arena_;
  otlp_Dictionary* unwritten_ = otlp_Dictionary_new(arena_.get());
  size_t bytes_ = 0;

  StringTable strings_;
  Numbering stacks_;
  Numbering locations_;
  Numbering functions_;
  absl::flat_hash_map<profile::Profile::Name, int32_t> mappings_;
  absl::flat_hash_map<std::tuple<std::string_view, std::string_view, int64_t>,
                      int32_t>
      attributes_;
  profile::TraceId last_trace_;
  uint64_t last_span_id_ = 0;
  int32_t last_link_ = 0;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_EXPORT_OTLP_DICTIONARY_H_
