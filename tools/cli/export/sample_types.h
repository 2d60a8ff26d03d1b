// The names under which pprof and Pyroscope know each view's measures.
#ifndef JFRW_TOOLS_CLI_EXPORT_SAMPLE_TYPES_H_
#define JFRW_TOOLS_CLI_EXPORT_SAMPLE_TYPES_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace jfrw::cli {

struct SampleType {
  int64_t ValueOf(const profile::Weight& weight) const;  // Saturates.

  std::string_view name;
  std::string_view unit;
  uint64_t profile::Weight::* measure;
  bool is_in_otlp;  // There, each type repeats the samples.
};

struct SampleTypes {
  // Its text is valid for as long as `view`, which must have events.
  static SampleTypes Of(const profile::Profile::View& view);

  // The count, and then the time or size if the recording gives it.
  std::vector<SampleType> types;
  std::string_view period_name;
  std::string_view period_unit;
  int64_t period = 0;  // The mean that one event stands for. 0 for none.
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_EXPORT_SAMPLE_TYPES_H_
