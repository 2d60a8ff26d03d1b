#ifndef JFRW_TOOLS_CLI_EXPORT_GZIP_WRITER_H_
#define JFRW_TOOLS_CLI_EXPORT_GZIP_WRITER_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "tools/cli/export/source.h"

namespace jfrw::cli {

// Gives `write` one gzip stream of all that `produce` gives to its sink.
absl::Status WriteGzipped(absl::FunctionRef<absl::Status(ByteSink)> produce,
                          ByteSink write);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_EXPORT_GZIP_WRITER_H_
