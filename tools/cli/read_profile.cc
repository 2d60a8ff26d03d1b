#include "tools/cli/read_profile.h"

#include <filesystem>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/builder.h"
#include "profile/diagnostics.h"
#include "profile/name_pattern.h"
#include "tools/cli/chunk_file.h"
#include "tools/cli/input_files.h"
#include "tools/cli/open_chunk.h"
#include "tools/cli/parallel_build.h"

namespace jfrw::cli {
namespace {

absl::Status ReadChunks(const std::string& path,
                        absl::FunctionRef<void(const format::Chunk&)> use) {
  return ForEachChunk(path, [&](std::string_view bytes, uint64_t offset) {
    return format::ReadChunk(bytes, offset, use);
  });
}

}  // namespace

absl::StatusOr<profile::Profile> ReadProfile(
    const std::vector<std::string>& inputs, const ReadOptions& options) {
  JFRW_ASSIGN_OR_RETURN(
      InputFiles files,
      InputFiles::Open(inputs,
                       /*is_read_twice=*/options.filter.selects_times()));
  profile::Period range;
  if (options.filter.selects_times()) {
    JFRW_ASSIGN_OR_RETURN(const profile::Period whole, RecordedPeriod(files));
    JFRW_ASSIGN_OR_RETURN(range, options.filter.Resolve(whole));
  }
  profile::Builder builder(
      {{.filter = options.filter, .on_event = options.on_event},
       range,
       options.detail,
       options.lines});
  JFRW_RETURN_IF_ERROR(BuildInParallel(files, range, options.lines, builder));
  profile::Profile result = std::move(builder).Finish();
  for (const std::string& input : inputs) {
    if (std::error_code other; std::filesystem::is_directory(input, other))
      result.losses.cut_short |= WasCutShort(input).value_or(false);
  }
  return result;
}

absl::StatusOr<profile::Profile> ReadProfile(const std::string& path) {
  return ReadProfile(std::vector{path}, {});
}

std::string NameOfInputs(const std::vector<std::string>& inputs) {
  const std::string first = inputs[0] == "-" ? "stdin" : inputs[0];
  return inputs.size() == 1
             ? first
             : absl::StrCat(first, " and ", inputs.size() - 1, " more");
}

std::string FormatNanos(uint64_t nanos) {
  const auto value = static_cast<double>(nanos);
  return nanos < 1'000'000'000 ? absl::StrFormat("%.2f ms", value / 1e6)
                               : absl::StrFormat("%.2f s", value / 1e9);
}

absl::StatusOr<bool> WasCutShort(const std::string& path) {
  const auto files = RecordingsIn(path);
  const std::string& newest = files.ok() ? files->back() : path;
  if (files.ok() && FinishedNameOf(newest)) return true;
  // Stopping marks a repository's last file as final.
  const bool is_repository =
      files.ok() &&
      profile::MatchesGlob("jfrw-*-*.*-*-*.jfr*",
                           std::filesystem::path(newest).filename().string());
  bool cut_short = false;
  JFRW_RETURN_IF_ERROR(ReadChunks(newest, [&](const format::Chunk& chunk) {
    if (is_repository) {
      cut_short = !chunk.is_final();
    } else {
      profile::UpdateCutShort(chunk, cut_short);
    }
  }));
  return cut_short;
}

}  // namespace jfrw::cli
