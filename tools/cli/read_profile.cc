#include "tools/cli/read_profile.h"

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/status.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/builder.h"
#include "profile/diagnostics.h"
#include "tools/cli/chunk_file.h"

namespace jfrw::cli {
namespace {

absl::Status ReadChunks(const std::string& path,
                        absl::FunctionRef<void(const format::Chunk&)> use) {
  return ForEachChunk(path, [&](std::string_view bytes, uint64_t offset) {
    return format::ReadChunk(bytes, offset, use);
  });
}

}  // namespace

absl::StatusOr<profile::Profile> ReadProfile(const std::string& path,
                                             const profile::Filter& filter) {
  profile::Builder builder({.filter = filter});
  JFRW_RETURN_IF_ERROR(ReadChunks(
      path, [&](const format::Chunk& chunk) { builder.Add(chunk); }));
  return std::move(builder).Finish();
}

std::string FormatNanos(uint64_t nanos) {
  const auto value = static_cast<double>(nanos);
  return nanos < 1'000'000'000 ? absl::StrFormat("%.2f ms", value / 1e6)
                               : absl::StrFormat("%.2f s", value / 1e9);
}

absl::StatusOr<bool> WasCutShort(const std::string& path) {
  // A repository's files sort by time, and stopping marks the last as final.
  std::string newest;
  std::error_code not_a_folder;
  for (const auto& entry :
       std::filesystem::directory_iterator(path, not_a_folder)) {
    const std::string file = entry.path().string();
    if (file.ends_with(".jfr") || file.ends_with(".jfr.zst"))
      newest = std::max(newest, file);
  }
  bool cut_short = false;
  JFRW_RETURN_IF_ERROR(ReadChunks(newest.empty() ? path : newest,
                                  [&](const format::Chunk& chunk) {
                                    if (newest.empty()) {
                                      profile::UpdateCutShort(chunk, cut_short);
                                    } else {
                                      cut_short = !chunk.is_final();
                                    }
                                  }));
  return cut_short;
}

}  // namespace jfrw::cli
