#ifndef JFRW_TOOLS_CLI_EXPORT_OTLP_WRITER_H_
#define JFRW_TOOLS_CLI_EXPORT_OTLP_WRITER_H_

#include <cstddef>

#include "absl/status/status.h"
#include "tools/cli/export/source.h"

namespace jfrw::cli {

inline constexpr size_t kOtlpPartBytes = size_t{4} << 20;

// Writes the views as one ExportProfilesServiceRequest, in parts of at most
// `max_part_bytes` or of one sample. The source's attributes are those of the
// resource.
absl::Status WriteOtlp(const ExportSource& source, size_t max_part_bytes,
                       ByteSink write);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_EXPORT_OTLP_WRITER_H_
