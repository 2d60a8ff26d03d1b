// The kinds of file that the commands write, known by name and by content.
#ifndef JFRW_TOOLS_CLI_OUTPUT_KIND_H_
#define JFRW_TOOLS_CLI_OUTPUT_KIND_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace jfrw::cli {

enum class FileKind : uint8_t {
  kRecording,
  kZstdRecording,
  kPage,
  kCollapsed,
  kPicture,
  kExport,   // pprof or OTLP.
  kForeign,  // A well-known kind that no command writes, such as PNG.
};

// By the extension, in any case. Nothing for an unknown extension.
std::optional<FileKind> KindNamedBy(std::string_view path);

// InvalidArgument if the name says another kind than `kind`.
absl::Status CheckName(std::string_view path, FileKind kind);

// The same, and also if a non-empty file of another kind is there.
absl::Status CheckOutput(const std::string& path, FileKind kind);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_OUTPUT_KIND_H_
