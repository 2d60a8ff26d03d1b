#include "tools/cli/record/keep_last.h"

#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "profile/rewrite/rewriter.h"
#include "profile/rewrite/survey.h"
#include "tools/cli/rewrite_files.h"

namespace jfrw::cli {

absl::Status KeepLast(const std::string& path, std::chrono::nanoseconds last) {
  namespace fs = std::filesystem;
  const std::string action = "cannot replace " + internal::Quote(path);
  std::error_code error;
  const fs::path dump = fs::canonical(path, error);
  if (error) return internal::SystemError(action, error.value());
  const std::string part =
      dump.parent_path() /
      absl::StrCat(".jfrw-last-", getpid(),
                   path.ends_with(".zst") ? ".jfr.zst" : ".jfr");
  JFRW_ASSIGN_OR_RETURN(RewriteFiles files,
                        RewriteFiles::Open({path}, {}, part));
  JFRW_ASSIGN_OR_RETURN(const rewrite::Survey survey,
                        rewrite::Survey::Of(files.inputs()));
  const rewrite::TimeRange span = survey.inputs[0].span;
  rewrite::TimeRange range = rewrite::TimeRange::All();
  range.begin = span.end - last.count();
  if (range.begin <= span.begin) return absl::OkStatus();
  JFRW_RETURN_IF_ERROR(files.Write(survey, {.range = range}).status());
  const absl::Cleanup remove = [&] { unlink(part.c_str()); };
  const fs::perms permissions = fs::status(dump, error).permissions();
  if (!error) fs::permissions(part, permissions, error);
  fs::rename(part, dump, error);
  return error ? internal::SystemError(action, error.value())
               : absl::OkStatus();
}

}  // namespace jfrw::cli
