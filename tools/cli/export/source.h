// What the two formats are written from.
#ifndef JFRW_TOOLS_CLI_EXPORT_SOURCE_H_
#define JFRW_TOOLS_CLI_EXPORT_SOURCE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "profile/filter.h"
#include "profile/profile.h"
#include "tools/cli/export/sample_store.h"

namespace jfrw::cli {

// Is lent the next bytes. An error ends the work.
using ByteSink = absl::FunctionRef<absl::Status(std::string_view)>;

// By key, as valid UTF-8.
using Attributes = std::map<std::string, std::string>;
// Of equal keys, the last counts.
Attributes ToAttributes(
    const std::vector<std::pair<std::string, std::string>>& pairs);

// Something that is known of a sample, other than its stack and ids.
struct SampleLabel {
  std::string_view pprof_key;
  std::string_view otlp_key;
  std::string_view text;  // If it is empty, the value is `number`.
  int64_t number = 0;
};

struct ExportSource {
  using Sample = SampleStore::Sample;

  // Once. Lends each sample that is in `views`, with its index there and its
  // labels, whose text lasts as long as the profile and the store.
  absl::Status ForEachSample(
      absl::FunctionRef<absl::Status(const Sample&, size_t view,
                                     const std::vector<SampleLabel>&)>
          use) const;

  const profile::Profile& profile;  // After PrepareStacks().
  SampleStore& samples;
  std::vector<const profile::Profile::View*> views;  // Each has events.
  Attributes attributes;                             // Of all samples.
  bool has_idle = true;  // Whether wall keeps idle threads, and jfrw's own.
  // For a part of the profile: these samples in place of the store's, and this
  // time in place of the recording's.
  std::span<const Sample> chosen;
  std::optional<profile::Period> time;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_EXPORT_SOURCE_H_
