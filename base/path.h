#ifndef JFRW_BASE_PATH_H_
#define JFRW_BASE_PATH_H_

#include <string>
#include <string_view>

namespace jfrw::internal {

// Up to and including the last slash. Empty if there is none.
std::string FolderOf(const std::string& path);

// The result still names the same file after the host calls chdir().
std::string AbsolutePath(const std::string& path);

// `path` with `tag` inserted before the ".jfr" and ".zst" extensions, by which
// readers recognize a recording.
std::string WithTag(std::string_view path, std::string_view tag);

// `path`, or if anything has that name, the first free one with "-2", "-3"...
std::string UnusedPath(const std::string& path);

bool IsSameFile(const std::string& one, const std::string& other);

// Creates the folder `path` and its parents. Returns errno, or 0.
int MakeFolders(const std::string& path);

}  // namespace jfrw::internal

#endif  // JFRW_BASE_PATH_H_
