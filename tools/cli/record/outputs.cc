#include "tools/cli/record/outputs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "profile/profile.h"
#include "session/setup.h"
#include "session/values.h"
#include "tools/cli/arguments.h"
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

absl::Status RunFlame(const Output& output, const std::string& recording) {
  std::vector<std::string> words = output.flame_flags;
  words.insert(words.end(), {"--output=" + output.flame, recording});
  Arguments arguments(std::move(words));
  return kFlame.run(arguments).status();
}

// The pattern of the picture, or "-". Empty if the output is a recording.
std::string PicturePattern(const OutputFlags& flags, bool shares_stdout) {
  if (!flags.format) return NamesFlameOutput(flags.file) ? flags.file : "";
  if (flags.format == OutputFormat::kRecording) return "";
  if (flags.file == "/dev/stdout") return "-";
  if (!flags.file.empty()) return flags.file;
  if (!shares_stdout && isatty(STDOUT_FILENO) == 0) return "-";
  return absl::StrCat(
      absl::StripSuffix(session::kDefaultFile, ".jfr"),
      flags.format == OutputFormat::kCollapsed ? ".collapsed" : ".html");
}

// `path`, or if that is taken, the same with a number.
std::string UnusedName(const fs::path& path) {
  fs::path name = path;
  std::error_code unknown;
  for (int i = 2; fs::exists(name, unknown); ++i) {
    name.replace_filename(
        absl::StrCat(path.stem().string(), "-", i, path.extension().string()));
  }
  return name;
}

absl::StatusOr<Output> PlanRecording(const OutputFlags& flags, pid_t pid) {
  if (!flags.picture.empty()) {
    const std::string& first = flags.picture[0];
    return absl::InvalidArgumentError(absl::StrCat(
        first.substr(0, first.find('=')),
        " shapes a flame graph, and a recording keeps everything; use -f "
        "FILE.html or -o collapsed, or give it to jfrw flame later"));
  }
  if (flags.file.empty()) return Output{};
  JFRW_ASSIGN_OR_RETURN(const std::string path, ExpandOutput(flags.file, pid));
  if (KindNamedBy(path) != FileKind::kZstdRecording)
    JFRW_RETURN_IF_ERROR(CheckName(path, FileKind::kRecording));
  JFRW_RETURN_IF_ERROR(session::CheckReplaceable(path));
  return Output{flags.file};
}

// The user's, and the defaults that differ from those of `jfrw flame`.
std::vector<std::string> FlameFlags(const OutputFlags& flags,
                                    const std::string& path, pid_t pid) {
  std::vector<std::string> words = flags.picture;
  const auto default_to = [&](const std::string& flag,
                              const std::string& value) {
    if (!value.empty() &&
        std::ranges::none_of(flags.picture, [&](const std::string& word) {
          return word.starts_with(flag);
        })) {
      words.push_back(flag + value);
    }
  };
  default_to("--view=", flags.default_view);
  if (flags.format == OutputFormat::kCollapsed ||
      KindNamedBy(path) == FileKind::kCollapsed) {
    words.emplace_back("--collapsed");
    return words;
  }
  // The command's own title would be the name of the temporary recording.
  std::string title = path == "-" ? absl::StrCat("Process ", pid)
                                  : fs::path(path).stem().string();
  for (const std::string& word : flags.picture)
    absl::StrAppend(&title, " ", word);
  default_to("--title=", title);
  return words;
}

absl::Status CheckPicture(const std::string& path,
                          std::optional<OutputFormat> format) {
  if (format == OutputFormat::kCollapsed)
    return CheckOutput(path, FileKind::kCollapsed);
  if (format == OutputFormat::kFlameGraph &&
      KindNamedBy(path) == FileKind::kCollapsed) {
    return CheckName(path, FileKind::kPage);
  }
  return CheckFlameOutput(path);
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

absl::StatusOr<Output> Output::Plan(const OutputFlags& flags, pid_t pid,
                                    bool shares_stdout) {
  const std::string picture = PicturePattern(flags, shares_stdout);
  if (picture.empty()) return PlanRecording(flags, pid);
  Output output{.flame = picture};
  if (picture != "-") {
    JFRW_ASSIGN_OR_RETURN(output.flame, ExpandOutput(picture, pid));
    if (session::HasTime(picture)) output.flame = UnusedName(output.flame);
    JFRW_RETURN_IF_ERROR(CheckPicture(output.flame, flags.format));
  }
  output.pattern =
      absl::StrCat(picture == "-" ? "jfrw" : LiteralPattern(output.flame), ".",
                   getpid(), "-%p-%t.jfr");
  output.flame_flags = FlameFlags(flags, output.flame, pid);
  // A mistake must show before the recording, not after it. The command checks
  // its flags first, and then fails to open this path.
  absl::Status tried = RunFlame(output, "/dev/null/none.jfr");
  if (absl::IsInvalidArgument(tried)) return tried;
  return output;
}

absl::Status Output::Draw(const std::vector<std::string>& recordings) const {
  // If stdout's reader has gone, the caller must still say what it keeps.
  std::signal(SIGPIPE, SIG_IGN);
  if (recordings.size() == 1) return RunFlame(*this, recordings[0]);
  const std::string path = absl::StrCat(recordings[0], ".all.jfr");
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
  absl::Status drawn = RunFlame(*this, path);
  unlink(path.c_str());
  return drawn;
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
                           const Output& output) {
  const std::string& flame = output.flame;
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
  if (const absl::Status drawn = output.Draw(readable); !drawn.ok()) {
    return absl::AbortedError(absl::StrCat(
        drawn.message(), "; the recording is kept as ", readable[0]));
  }
  for (const std::string& path : readable) unlink(path.c_str());
  if (flame != "-") Say(absl::StrCat("wrote ", flame, flame_losses));
  return result;
}

}  // namespace jfrw::cli
