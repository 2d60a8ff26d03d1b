#include "tools/cli/record/new_files.h"

#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <string_view>

#include "absl/strings/str_replace.h"
#include "base/path.h"

namespace jfrw::cli {

NewFiles::NewFiles(const std::string& pattern) {
  if (pattern.empty()) return;
  constexpr std::string_view kNumber = "[0-9]*";
  std::string escaped = absl::StrReplaceAll(pattern, {{"\\", "\\\\"},
                                                      {"*", "\\*"},
                                                      {"?", "\\?"},
                                                      {"[", "\\["},
                                                      {"%%", "%"},
                                                      {"%p", kNumber},
                                                      {"%P", kNumber},
                                                      {"%t", kNumber},
                                                      {"%T", kNumber}});
  while (escaped.ends_with('/')) escaped.pop_back();
  // The name itself, another process's, and a second attempt's.
  for (const char* tag : {"", ".[0-9]*", "-[0-9]*"})
    globs_.push_back(internal::WithTag(escaped, tag));
  for (const std::string& path : List()) earlier_.insert(VersionOf(path));
}

NewFiles::Version NewFiles::VersionOf(const std::string& path) {
  struct stat file{};
  stat(path.c_str(), &file);
  return {file.st_ino, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
}

std::vector<std::string> NewFiles::List() const {
  std::set<std::string> names;
  for (const std::string& each : globs_) {
    glob_t found{};
    if (glob(each.c_str(), GLOB_NOSORT, nullptr, &found) == 0)
      names.insert(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
  }
  std::vector<std::string> paths;
  for (const std::string& path : names) {
    if (!earlier_.contains(VersionOf(path))) paths.push_back(path);
  }
  std::ranges::stable_sort(paths, {}, &std::string::size);
  return paths;
}

}  // namespace jfrw::cli
