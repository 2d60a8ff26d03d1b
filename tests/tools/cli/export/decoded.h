// Exported profiles, as pprof's parser and the OpenTelemetry Collector's
// decoder read them.
#ifndef JFRW_TESTS_TOOLS_CLI_EXPORT_DECODED_H_
#define JFRW_TESTS_TOOLS_CLI_EXPORT_DECODED_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace jfrw::test {

struct Decoded {
  using Labels = std::map<std::string, std::string>;
  using Sums = std::map<std::string, int64_t>;

  // One sample type of a pprof file, or one OTLP profile.
  struct Profile {
    std::string type;
    std::string unit;
    std::string period_type;
    std::string period_unit;
    int64_t period = 0;
    int64_t start_nanos = 0;
    int64_t duration_nanos = 0;
    size_t samples = 0;
  };

  struct Sample {
    std::string type;
    int64_t value = 0;
    std::string stack;    // Names from the root, with ';' between.
    std::string details;  // The same with FILE:LINE:LIBRARY:FRAME_TYPE.
    Labels labels;        // A link gives trace_id and span_id.
  };

  Sums Totals() const;  // By sample type.
  Sums ByStack(const std::string& type) const;
  // The samples that lack the label are under "".
  Sums ByLabel(const std::string& type, const std::string& key) const;

  std::vector<Profile> profiles;
  std::vector<Sample> samples;
  Labels resource;                    // Only OTLP has it.
  std::vector<std::string> comments;  // Only pprof has these two.
  std::string default_type;
};

// These throw unless each file decodes by itself. Several are added together.
Decoded ReadPprof(const std::string& path);
Decoded ReadOtlp(const std::vector<std::string>& uncompressed_paths);

}  // namespace jfrw::test

#endif  // JFRW_TESTS_TOOLS_CLI_EXPORT_DECODED_H_
