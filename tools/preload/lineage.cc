#include "tools/preload/lineage.h"

#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/descriptor.h"
#include "base/path.h"
#include "base/process_start.h"
#include "base/status.h"
#include "base/wakeup.h"
#include "session/setup.h"
#include "session/values.h"
#include "tools/preload/interpose.h"

namespace jfrw::preload {
namespace {

using internal::SteadyClock;

constexpr char kVariable[] = "JFRW_OPTIONS";
constexpr char kOwnerPrefix[] = "owner=";

// The pid and the start time, which exec keeps and a reused pid does not have.
std::string ThisProcess() {
  return absl::StrCat(
      getpid(), "-",
      internal::ProcessStart().value_or(std::chrono::nanoseconds(0)).count());
}

// A name with the time gets a number if it is taken, so no program's recording
// moves another's aside.
std::string PartPattern(const session::ProcessTree& tree) {
  return absl::StrReplaceAll(tree.folder, {{"%", "%%"}}) + "/%p-%t.jfr";
}

// Null if there is none.
const char* JavaOnlyOption(const session::Options& options) {
  if (options.virtual_threads) return "vthreads";
  if (!options.jfrsync.empty()) return "jfrsync";
  if (options.perf_map) return "perfmap";
  if (options.locks && options.locks->park_events) return "parkevents";
  return options.native_frames ? nullptr : "cstack=no";
}

}  // namespace

Lineage Lineage::FromEnvironment() {
  const char* const given = Next().getenv(kVariable);
  std::vector<std::string> items = absl::StrSplit(given ? given : "", ',');
  Lineage lineage;
  std::erase_if(items, [&](absl::string_view item) {
    if (!absl::ConsumePrefix(&item, kOwnerPrefix)) return false;
    const std::vector<std::string> parts = absl::StrSplit(item, ':');
    if (parts.size() != 2 ||
        !absl::WebSafeBase64Unescape(parts[1], &lineage.folder_)) {
      return false;
    }
    lineage.owner_ = parts[0];
    return lineage.inherited_ = true;
  });
  const std::string passed_on = absl::StrJoin(items, ",");
  std::erase_if(items, [&](const std::string& item) {
    auto tree = session::ProcessTree::FromItem(item);
    if (tree) lineage.tree_ = tree;
    return tree.has_value();
  });
  lineage.text_ = absl::StrJoin(items, ",");
  if (lineage.inherited_) return lineage;

  lineage.owner_ = ThisProcess();
  lineage.folder_ = session::AbsolutePath(".").value_or(".");
  lineage.folder_.pop_back();
  const std::string with_owner =
      absl::StrCat(kOwnerPrefix, lineage.owner_, ":",
                   absl::WebSafeBase64Escape(lineage.folder_), ",", passed_on);
  Next().setenv(kVariable, with_owner.c_str(), 1);
  return lineage;
}

SteadyClock::time_point Lineage::Role::Deadline() const {
  return options.timeout
             ? std::min(tree_deadline, SteadyClock::now() + *options.timeout)
             : tree_deadline;
}

absl::StatusOr<std::optional<Lineage::Role>> Lineage::RoleHere(
    int attempt) const {
  JFRW_ASSIGN_OR_RETURN(session::Options options, session::ParseOptions(text_));
  if (options.action != session::Action::kStart) {
    return absl::InvalidArgumentError(
        "stop, dump and status need a running JVM; leave them out of "
        "JFRW_OPTIONS");
  }
  if (const char* const option = JavaOnlyOption(options)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "option ", option, " is for Java code; leave it out of JFRW_OPTIONS"));
  }
  std::string& repository = options.repository.directory;
  if (options.file.empty() && repository.empty())
    options.file = session::kDefaultFile;
  for (std::string* const path : {&options.file, &repository, &options.log}) {
    if (path->empty() || path->starts_with('/')) continue;
    path->insert(0, absl::StrReplaceAll(folder_, {{"%", "%%"}}));
  }
  // The pid first, since reading the start time takes a thread.
  const bool is_owner = owner_.starts_with(absl::StrCat(getpid(), "-")) &&
                        owner_ == ThisProcess();
  const auto deadline =
      tree_ ? tree_->deadline : SteadyClock::time_point::max();
  // The first program records however late it starts, so that there is a file.
  if (SteadyClock::now() >= deadline &&
      (inherited_ || !is_owner || attempt > 1))
    return std::nullopt;
  if (is_owner && attempt == 1) return Role{options, true, deadline};
  if (!is_owner && !options.children) return std::nullopt;
  // A build would repeat each warning for thousands of processes.
  if (!is_owner && options.log.empty() &&
      options.log_level == LogLevel::kWarning) {
    options.log_level = LogLevel::kError;
  }
  if (tree_) {
    options.file = PartPattern(*tree_);
    return Role{options, false, deadline};
  }
  if (internal::IsStream(options.file)) return std::nullopt;
  for (std::string* const path : {&options.file, &repository}) {
    if (path->empty()) continue;
    if (!is_owner && !session::HasPid(*path))
      *path = internal::WithTag(*path, ".%p");
    if (attempt > 1)
      *path = internal::WithTag(*path, absl::StrCat("-", attempt));
  }
  return Role{options, false, deadline};
}

void Lineage::MakeWayForNextProgram(const std::string& file) const {
  if (!tree_) return;
  const auto part = session::AbsolutePath(PartPattern(*tree_));
  char real[PATH_MAX];
  struct stat status{};
  if (!part.ok() || realpath(file.c_str(), real) == nullptr ||
      stat(real, &status) != 0 ||
      rename(real, internal::UnusedPath(*part).c_str()) != 0) {
    return;
  }
  // The next recording takes its permissions from the file that it replaces.
  mknod(real, status.st_mode, 0);
}

}  // namespace jfrw::preload
