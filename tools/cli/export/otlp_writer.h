#ifndef JFRW_TOOLS_CLI_EXPORT_OTLP_WRITER_H_
#define JFRW_TOOLS_CLI_EXPORT_OTLP_WRITER_H_

#include <cstddef>

#include "absl/status/status.h"
#include "tools/cli/export/source.h"

namespace jfrw::cli {

struct OtlpLayout {
  // If so, each part is a request of its own. Otherwise each goes on with the
  // tables of the last, and concatenated they are one request.
  bool parts_stand_alone = false;
  size_t max_part_bytes = size_t{4} << 20;  // Unless it has only one sample.
  size_t max_profile_samples = 16'000;
};

// Writes the views as ExportProfilesServiceRequest, with one call for each
// part. The source's attributes are those of the resource.
absl::Status WriteOtlp(const ExportSource& source, const OtlpLayout& layout,
                       ByteSink write);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_EXPORT_OTLP_WRITER_H_
