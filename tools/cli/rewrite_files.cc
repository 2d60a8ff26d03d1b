#include "tools/cli/rewrite_files.h"

#include <filesystem>
#include <memory>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/status.h"
#include "recorder/sinks/zstd_codec.h"
#include "tools/cli/chunk_file.h"
#include "tools/cli/input_files.h"
#include "tools/cli/open_chunk.h"
#include "tools/cli/output_kind.h"
#include "tools/cli/read_profile.h"

namespace jfrw::cli {

namespace {

namespace fs = std::filesystem;
using internal::Quote;

absl::Status CheckRereadable(const std::string& path) {
  std::error_code missing;
  const fs::file_status status = fs::status(path, missing);
  if (!exists(status) || is_regular_file(status)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      Quote(path) + " must be a regular file, because it is read twice");
}

// Adds the files that it consists of to `all_files`.
absl::StatusOr<rewrite::Input> OpenInput(const std::string& path,
                                         const std::string& output,
                                         std::vector<std::string>& all_files) {
  std::error_code unknown;
  const bool is_folder = fs::is_directory(path, unknown);
  std::vector<std::string> files = {path};
  if (is_folder) {
    if (fs::equivalent(path, fs::absolute(output).parent_path(), unknown)) {
      return absl::InvalidArgumentError(Quote(output) +
                                        " is inside the input " + Quote(path) +
                                        "; write it elsewhere");
    }
    JFRW_ASSIGN_OR_RETURN(files, RecordingsIn(path));
  }
  for (const std::string& file : files)
    JFRW_RETURN_IF_ERROR(CheckRereadable(file));
  all_files.insert(all_files.end(), files.begin(), files.end());
  const auto copies = std::make_shared<std::vector<internal::Descriptor>>();
  for (std::string& file : files) {
    if (is_folder) file = StablePathOf(file, *copies);
  }
  rewrite::Input input{path, [files, copies](rewrite::ChunkVisitor use) {
                         for (const std::string& file : files)
                           JFRW_RETURN_IF_ERROR(ForEachChunk(file, use));
                         return absl::OkStatus();
                       }};
  if (is_folder) {
    all_files.push_back(path);  // Its permissions count too.
    JFRW_ASSIGN_OR_RETURN(input.cut_short, WasCutShort(path));
  }
  return input;
}

}  // namespace

absl::StatusOr<RewriteFiles> RewriteFiles::Open(
    const std::vector<std::string>& recordings,
    std::vector<std::string> other_inputs, const std::string& output) {
  for (const std::string& path : other_inputs)
    JFRW_RETURN_IF_ERROR(CheckRereadable(path));
  RewriteFiles result;
  std::vector<std::string> all_files = std::move(other_inputs);
  for (const std::string& path : recordings) {
    JFRW_ASSIGN_OR_RETURN(result.inputs_.emplace_back(),
                          OpenInput(path, output, all_files));
  }
  JFRW_RETURN_IF_ERROR(CheckDistinct(all_files));
  result.compresses_ = KindNamedBy(output) == FileKind::kZstdRecording;
  JFRW_ASSIGN_OR_RETURN(
      result.output_,
      OutputFile::Derive(
          output,
          result.compresses_ ? FileKind::kZstdRecording : FileKind::kRecording,
          all_files));
  return result;
}

absl::StatusOr<rewrite::Totals> RewriteFiles::Write(
    const rewrite::Survey& survey, rewrite::Options options) {
  if (!compresses_) {
    options.overwrite = [&](uint64_t offset, std::string_view bytes) {
      return output_.Overwrite(offset, bytes);
    };
  }
  rewrite::Totals totals;
  const auto produce = [&](rewrite::Output output) -> absl::Status {
    JFRW_ASSIGN_OR_RETURN(totals,
                          rewrite::Rewrite(inputs_, survey, options, output));
    return absl::OkStatus();
  };
  const auto append = [&](std::string_view bytes) {
    return output_.Append(bytes);
  };
  JFRW_RETURN_IF_ERROR(
      compresses_ ? internal::Compress(
                        produce, internal::ZstdEffort::Within(SIZE_MAX), append)
                  : produce(append));
  JFRW_RETURN_IF_ERROR(output_.Publish());
  return totals;
}

}  // namespace jfrw::cli
