#ifndef JFRW_TOOLS_CLI_EXPORT_PPROF_WRITER_H_
#define JFRW_TOOLS_CLI_EXPORT_PPROF_WRITER_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "tools/cli/export/source.h"

namespace jfrw::cli {

// Writes one uncompressed pprof profile with the sample types of all the views.
// The first view gives the default type and the period.
absl::Status WritePprof(const ExportSource& source,
                        const std::vector<std::string>& comments,
                        ByteSink write);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_EXPORT_PPROF_WRITER_H_
