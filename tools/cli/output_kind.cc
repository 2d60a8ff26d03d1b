#include "tools/cli/output_kind.h"

#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "tools/cli/chunk_file.h"

namespace jfrw::cli {
namespace {

// Enough for several lines of the deepest stacks.
std::string StartOf(const std::string& path) {
  std::string start(size_t{4} << 20, '\0');
  std::ifstream in(path, std::ios::binary);
  start.resize(in.read(start.data(), std::ssize(start)).gcount());
  return start;
}

bool IsPage(const std::string& path) {
  return absl::StartsWithIgnoreCase(StartOf(path), "<!DOCTYPE html");
}

bool IsPicture(const std::string& path) {
  const std::string start = StartOf(path);
  return absl::StartsWith(start, "<svg") ||
         (absl::StartsWith(start, "<?xml") && absl::StrContains(start, "<svg"));
}

// Every line ends in a weight.
bool IsCollapsed(const std::string& path) {
  const std::string start = StartOf(path);
  const size_t last = start.rfind('\n');
  if (last == std::string::npos) return false;
  for (const std::string_view line :
       absl::StrSplit(std::string_view(start).substr(0, last), '\n')) {
    const size_t space = line.find_last_not_of("0123456789");
    if (space >= line.size() - 1 || line.empty() || line[space] != ' ')
      return false;
  }
  return true;
}

// Plain or gzipped, both formats start with their field 1 and soon name us.
bool IsExport(const std::string& path) {
  gzFile file = gzopen(path.c_str(), "rbe");
  if (file == nullptr) return false;
  std::string start(size_t{64} << 10, '\0');
  start.resize(std::max(gzread(file, start.data(), start.size()), 0));
  gzclose(file);
  return start.starts_with('\n') && absl::StrContains(start, "jfrw");
}

struct KindInfo {
  FileKind kind;
  std::string_view noun;
  std::string_view extensions;  // The usual one first.
  bool (*is_in)(const std::string& path);
};

// In the order of FileKind.
constexpr KindInfo kKinds[] = {
    {FileKind::kRecording, "a plain recording", ".jfr", StartsAsRecording},
    {FileKind::kZstdRecording, "a zstd recording", ".zst", StartsAsRecording},
    {FileKind::kPage, "an HTML page", ".html .htm", IsPage},
    {FileKind::kCollapsed, "collapsed stacks", ".collapsed .folded .txt",
     IsCollapsed},
    {FileKind::kPicture, "an SVG picture", ".svg", IsPicture},
    {FileKind::kExport, "an exported profile",
     ".pb.gz .pb .pprof .pprof.gz .otlp .otlp.gz", IsExport},
    {FileKind::kForeign, "",
     ".png .jpg .jpeg .gif .pdf .json .xml .csv .gz .tgz "
     ".zip .lz4 .xz .bz2 .tar .jar",
     nullptr},
};

const KindInfo& InfoOf(FileKind kind) {
  return kKinds[static_cast<size_t>(kind)];
}

}  // namespace

std::optional<FileKind> KindNamedBy(std::string_view path) {
  for (const KindInfo& info : kKinds) {
    for (const std::string_view extension :
         absl::StrSplit(info.extensions, ' ')) {
      if (absl::EndsWithIgnoreCase(path, extension)) return info.kind;
    }
  }
  return std::nullopt;
}

absl::Status CheckName(std::string_view path, FileKind kind) {
  if (KindNamedBy(path).value_or(kind) == kind) return absl::OkStatus();
  const KindInfo& info = InfoOf(kind);
  return absl::InvalidArgumentError(
      absl::StrCat("cannot write ", info.noun, " as ", internal::Quote(path),
                   ", whose name says another kind; end it in ",
                   info.extensions.substr(0, info.extensions.find(' '))));
}

absl::Status CheckOutput(const std::string& path, FileKind kind) {
  JFRW_RETURN_IF_ERROR(CheckName(path, kind));
  std::error_code not_regular;
  const uintmax_t size = std::filesystem::file_size(path, not_regular);
  const KindInfo& info = InfoOf(kind);
  if (not_regular || size == 0 || info.is_in(path)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "will not replace ", internal::Quote(path), " with ", info.noun,
      ", since it holds something else; remove it or choose another name"));
}

}  // namespace jfrw::cli
