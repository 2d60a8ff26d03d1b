#include "tools/cli/record/tree_recording.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/path.h"
#include "base/status.h"
#include "profile/rewrite/survey.h"
#include "profile/views.h"
#include "recorder/recorder.h"
#include "session/output_claim.h"
#include "session/values.h"
#include "tools/cli/output_kind.h"
#include "tools/cli/read_profile.h"
#include "tools/cli/record/outputs.h"
#include "tools/cli/record/target.h"
#include "tools/cli/rewrite_files.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

namespace fs = std::filesystem;
using internal::Quote;
using std::chrono::nanoseconds;

uint64_t IntervalsIn(const profile::Profile& profile) {
  const auto cpu = std::ranges::find(profile.views, profile::kCpuView,
                                     &profile::Profile::View::name);
  return cpu->total.count + profile.losses.cpu_samples;
}

// Of the processes that have ended and been waited for.
nanoseconds CpuOfChildren() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         std::chrono::microseconds(usage.ru_utime.tv_usec +
                                   usage.ru_stime.tv_usec);
}

absl::Status WriteLoss(const std::string& path, const Clock& clock,
                       uint64_t intervals) {
  RecorderOptions options;
  options.output = FileOutput{path};
  options.clock = clock;
  JFRW_ASSIGN_OR_RETURN(const auto recorder, Recorder::Start(options));
  JFRW_ASSIGN_OR_RETURN(const auto lost, recorder->DeclareStandard<int32_t>(
                                             "jdk.CPUTimeSamplesLost"));
  const Thread thread{.name = "processes without a recording"};
  lost.CommitWith({.thread = &thread}, static_cast<int32_t>(std::min<uint64_t>(
                                           intervals, INT32_MAX)));
  return recorder->Stop();
}

std::string ShellWord(std::string_view text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

}  // namespace

absl::StatusOr<std::unique_ptr<TreeRecording>> TreeRecording::Create(
    const std::string& pattern, const session::Options& options) {
  JFRW_ASSIGN_OR_RETURN(std::string path, ExpandOutput(pattern, getpid()));
  if (session::HasTime(pattern)) {
    path = internal::UnusedPath(path);
  } else if (session::IsBeingWritten(path)) {
    const std::string taken = path;
    path = internal::UnusedPath(
        internal::WithTag(taken, absl::StrCat(".", getpid())));
    Say(absl::StrCat("a running recording is writing ", Quote(taken),
                     "; this one goes to ", Quote(path)));
  }
  std::unique_ptr<TreeRecording> tree(new TreeRecording(path, options));
  JFRW_RETURN_IF_ERROR(tree->MakeFolder());
  return tree;
}

TreeRecording::TreeRecording(std::string path, session::Options options)
    : path_(std::move(path)),
      options_(std::move(options)),
      outputs_(LiteralPattern(path_)) {
  if (options_.timeout)
    tree_.deadline = std::chrono::steady_clock::now() + *options_.timeout;
}

absl::Status TreeRecording::MakeFolder() {
  const std::string action = "cannot make a folder beside " + Quote(path_);
  std::string folder = path_ + ".parts-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return internal::SystemError(action);
  tree_.folder = outer_folder_ = folder;
  if (geteuid() != 0) return absl::OkStatus();
  // Root's descendants may become any user. Only they know the inner name.
  tree_.folder = RandomName(folder + "/", "");
  if (mkdir(tree_.folder.c_str(), 0700) != 0)
    return internal::SystemError(action);
  // These fail only on a file system without permissions.
  chmod(tree_.folder.c_str(), 01777);
  chmod(folder.c_str(), 0711);
  return absl::OkStatus();
}

TreeRecording::~TreeRecording() {
  if (is_in_use_) return;
  rmdir(tree_.folder.c_str());
  rmdir(outer_folder_.c_str());
}

bool TreeRecording::HasOutput() const {
  std::error_code missing;
  return std::ranges::count(outputs_.List(), path_) > 0 &&
         fs::file_size(path_, missing) > 0;
}

TreeRecording::Parts TreeRecording::ListParts() const {
  Parts parts;
  std::vector<std::pair<int64_t, std::string>> by_start;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(tree_.folder, error)) {
    const std::string path = entry.path();
    if (!is_regular_file(entry.symlink_status(error)) ||
        !path.ends_with(".jfr")) {
      continue;
    }
    if (session::IsBeingWritten(path)) {
      ++parts.unfinished;
    } else if (const auto profile = ReadProfile(path); profile.ok()) {
      by_start.emplace_back(profile->start_nanos, path);
      parts.cut_short += profile->losses.cut_short ? 1 : 0;
      parts.intervals += IntervalsIn(*profile);
    } else if (fs::exists(path, error)) {
      parts.damage.Update(profile.status());
    }
  }
  std::ranges::sort(by_start);
  for (auto& [start, path] : by_start)
    parts.finished.push_back(std::move(path));
  return parts;
}

// No timer runs while the kernel and the loader start or end a program, nor in
// a static one.
uint64_t TreeRecording::UnrecordedIntervals(const Parts& parts) const {
  if (!options_.cpu || !options_.children || is_in_use_ || !parts.damage.ok() ||
      std::chrono::steady_clock::now() >= tree_.deadline) {
    return 0;
  }
  uint64_t recorded = parts.intervals;
  if (HasOutput()) {
    const auto own = ReadProfile(path_);
    if (!own.ok()) return 0;
    recorded += IntervalsIn(*own);
  } else if (parts.finished.empty()) {
    return 0;
  }
  const nanoseconds interval = options_.cpu->interval;
  const uint64_t used = CpuOfChildren() / interval;
  const uint64_t rest = used - std::min(used, recorded);
  // What a single process leaves over is no reason to rewrite its file.
  const bool is_slight =
      rest * interval < std::chrono::milliseconds(50) || rest < used / 50;
  return parts.finished.empty() && is_slight ? 0 : rest;
}

absl::Status TreeRecording::ReplaceOutput(
    const std::vector<std::string>& parts) const {
  const bool has_output = HasOutput();
  std::vector<std::string> inputs = parts;
  if (has_output) inputs.insert(inputs.begin(), path_);
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path_, error);
  // Beside the target, which a link may put on another file system.
  const std::string joined = RandomName(
      (target.parent_path() / ".jfrw-").string(),
      KindNamedBy(path_) == FileKind::kZstdRecording ? ".jfr.zst" : ".jfr");
  JFRW_ASSIGN_OR_RETURN(RewriteFiles files,
                        RewriteFiles::Open(inputs, {}, joined));
  JFRW_ASSIGN_OR_RETURN(const rewrite::Survey survey,
                        rewrite::Survey::Of(files.inputs()));
  JFRW_RETURN_IF_ERROR(files.Write(survey, {}).status());
  const absl::Cleanup remove_joined = [&] { unlink(joined.c_str()); };
  std::unique_ptr<session::OutputClaim> claim;
  if (!has_output) {
    // The first process wrote nothing, so the file may be an earlier run's.
    JFRW_ASSIGN_OR_RETURN(
        claim, session::OutputClaim::Make(path_, /*generated=*/false));
  }
  if (session::IsBeingWritten(path_)) {
    return absl::FailedPreconditionError("a running recording is writing " +
                                         Quote(path_));
  }
  if (const auto replaced = fs::status(target, error); !error) {
    fs::permissions(joined, ~replaced.permissions(), fs::perm_options::remove,
                    error);
  }
  if (rename(joined.c_str(), target.c_str()) != 0)
    return internal::SystemError("cannot replace " + Quote(path_));
  if (claim != nullptr) claim->Keep();
  return absl::OkStatus();
}

std::string TreeRecording::HowToMerge() const {
  return absl::StrCat("jfrw merge ", HasOutput() ? ShellWord(path_) + " " : "",
                      ShellWord(tree_.folder), "/*.jfr -o all.jfr");
}

absl::Status TreeRecording::Join(bool any_running) {
  Parts parts = ListParts();
  is_in_use_ = parts.unfinished > 0 ||
               (any_running && options_.children &&
                std::chrono::steady_clock::now() < tree_.deadline);
  const size_t count = parts.finished.size() + (HasOutput() ? 1 : 0);
  absl::Status joined;
  if (const uint64_t rest = UnrecordedIntervals(parts); rest > 0) {
    const std::string path = RandomName(tree_.folder + "/rest-", ".jfr");
    joined = WriteLoss(path, options_.recorder.clock, rest);
    if (joined.ok()) parts.finished.push_back(path);
  }
  if (!parts.finished.empty()) joined = ReplaceOutput(parts.finished);
  if (!joined.ok()) {
    return absl::AbortedError(absl::StrCat(
        "cannot join the processes' recordings: ", internal::Explain(joined),
        "; they are kept, for: ", HowToMerge()));
  }
  for (const std::string& part : parts.finished) unlink(part.c_str());
  if (count > 1) {
    Say(absl::StrCat("joined ", count, " recordings",
                     parts.cut_short == 0
                         ? ""
                         : absl::StrCat("; a kill or the like cut ",
                                        parts.cut_short, " of them short")));
  }
  if (is_in_use_) {
    Say("the command has left processes running; once they end, add their "
        "recordings with: " +
        HowToMerge());
  }
  if (parts.damage.ok()) return absl::OkStatus();
  return absl::AbortedError(
      absl::StrCat(parts.damage.message(),
                   "; it was left out, and jfrw repair may rescue part of it"));
}

}  // namespace jfrw::cli
