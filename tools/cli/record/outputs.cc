#include "tools/cli/record/outputs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "profile/profile.h"
#include "session/values.h"
#include "tools/cli/chunk_file.h"
#include "tools/cli/flame/command.h"
#include "tools/cli/output_kind.h"
#include "tools/cli/read_profile.h"
#include "tools/cli/record/target.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using profile::Profile;

namespace fs = std::filesystem;
using internal::Quote;

constexpr size_t kMaxListed = 10;

// What a recording lacks, as the end of a sentence about it. Empty if nothing.
std::string DescribeLosses(const Profile::Losses& losses) {
  return absl::StrCat(
      losses.cut_short ? "; it was cut short, and ends at its last flush" : "",
      losses.outputs > 0 ? "; its start is missing" : "");
}

// One page shows all of a command's processes.
absl::Status DrawAll(const std::vector<std::string>& recordings,
                     const std::string& flame) {
  if (recordings.size() == 1) return WriteFlame(recordings[0], flame);
  const std::string path = absl::StrCat(flame, ".", getpid(), ".jfr");
  JFRW_ASSIGN_OR_RETURN(
      OutputFile joined,
      OutputFile::Derive(path, FileKind::kRecording, recordings));
  for (const std::string& recording : recordings) {
    JFRW_RETURN_IF_ERROR(
        ForEachChunk(recording, [&](std::string_view chunk, uint64_t) {
          return joined.Append(chunk);
        }));
  }
  JFRW_RETURN_IF_ERROR(joined.Publish());
  absl::Status drawn = WriteFlame(path, flame);
  unlink(path.c_str());
  return drawn;
}

}  // namespace

absl::StatusOr<std::string> ExpandOutput(const std::string& pattern,
                                         pid_t pid) {
  const auto path = session::ExpandPath(pattern, pid);
  if (path.ok()) return fs::absolute(*path).string();
  return absl::InvalidArgumentError(
      absl::StrCat(Quote(pattern), " ", path.status().message()));
}

std::string LiteralPattern(std::string_view path) {
  return absl::StrReplaceAll(path, {{"%", "%%"}});
}

absl::StatusOr<Output> Output::Plan(const std::string& pattern, pid_t pid) {
  if (pattern.empty()) return Output{};
  JFRW_ASSIGN_OR_RETURN(const std::string path, ExpandOutput(pattern, pid));
  if (NamesFlameOutput(path)) {
    JFRW_RETURN_IF_ERROR(CheckFlameOutput(path));
    return Output{
        absl::StrCat(LiteralPattern(path), ".", getpid(), "-%p-%t.jfr"), path};
  }
  if (KindNamedBy(path) != FileKind::kZstdRecording)
    JFRW_RETURN_IF_ERROR(CheckName(path, FileKind::kRecording));
  JFRW_RETURN_IF_ERROR(session::CheckReplaceable(path));
  return Output{pattern};
}

absl::StatusOr<ClaimedFile> ClaimedFile::Create(const std::string& path,
                                                bool generated) {
  JFRW_ASSIGN_OR_RETURN(auto claim,
                        session::OutputClaim::Make(path, generated));
  JFRW_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(claim->path()));
  return ClaimedFile{std::move(claim), std::move(file)};
}

absl::Status ClaimedFile::Publish() {
  JFRW_RETURN_IF_ERROR(file.Publish());
  claim->Keep();
  if (!claim->aside_path().empty())
    Say("moved the earlier recording to " + claim->aside_path());
  return absl::OkStatus();
}

absl::StatusOr<std::string> RecoverMovedFile(const internal::Descriptor& file,
                                             const std::string& path) {
  if (const auto there = ReadProfile(path);
      there.ok() && there->losses.outputs > 0) {
    return path;
  }
  std::error_code unknown;
  std::string moved = fs::read_symlink(PathOf(file), unknown);
  if (fs::equivalent(PathOf(file), moved, unknown)) return moved;
  struct stat status{};
  if (fstat(file.get(), &status) != 0)
    return internal::SystemError("cannot read " + Quote(path));
  fs::create_directories(fs::path(path).parent_path(), unknown);
  JFRW_ASSIGN_OR_RETURN(ClaimedFile copy,
                        ClaimedFile::Create(path, /*generated=*/true));
  JFRW_RETURN_IF_ERROR(internal::ReadRange(
      file.get(), path, 0, status.st_size,
      [&](std::string_view bytes) { return copy.file.Append(bytes); }));
  JFRW_RETURN_IF_ERROR(copy.Publish());
  return copy.claim->path();
}

absl::Status FinishOutputs(const std::vector<std::string>& recordings,
                           const std::string& flame) {
  absl::Status result;
  std::vector<std::string> readable;
  std::string flame_losses;
  size_t unlisted = 0;
  size_t unlisted_with_losses = 0;
  for (const std::string& path : recordings) {
    const absl::StatusOr<Profile> profile = ReadProfile(path);
    if (!profile.ok()) {
      result.Update(absl::AbortedError(profile.status().message()));
      continue;
    }
    if (profile->losses.outputs > 0) {
      result.Update(absl::AbortedError(
          "the recording is incomplete, since another program removed, moved "
          "or truncated its file"));
    }
    readable.push_back(path);
    const std::string losses = DescribeLosses(profile->losses);
    if (!flame.empty()) {
      if (flame_losses.empty()) flame_losses = losses;
    } else if (readable.size() <= kMaxListed) {
      Say(absl::StrCat("wrote ", path, losses));
    } else {
      ++unlisted;
      unlisted_with_losses += losses.empty() ? 0 : 1;
    }
  }
  if (unlisted > 0) {
    Say(absl::StrCat("wrote ", unlisted, " more, of which ",
                     unlisted_with_losses, " are incomplete"));
  }
  if (flame.empty() || readable.empty()) return result;
  if (const absl::Status drawn = DrawAll(readable, flame); !drawn.ok()) {
    return absl::AbortedError(absl::StrCat(
        drawn.message(), "; the recording is kept as ", readable[0]));
  }
  for (const std::string& path : readable) unlink(path.c_str());
  Say(absl::StrCat("wrote ", flame, flame_losses));
  return result;
}

}  // namespace jfrw::cli
