#ifndef JFRW_TESTS_SUPPORT_FILES_H_
#define JFRW_TESTS_SUPPORT_FILES_H_

// Files for tests. Every failure throws std::runtime_error.

#include <string>
#include <string_view>

namespace jfrw::test {

// A new, empty folder under TEST_TMPDIR, or else the system's temporary folder,
// removed with its contents on destruction.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  // The absolute path of `name` in the folder, or of the folder itself.
  std::string Path(std::string_view name = "") const;

 private:
  std::string path_;
};

// Also reads files in /proc, whose size is not known in advance.
std::string ReadFile(const std::string& path);

// Creates or replaces the file.
void WriteFile(const std::string& path, std::string_view contents);

// The absolute path of a file in the target's `data`, under `bazel test` or
// `bazel run`. Another repository's file is "../REPOSITORY/PATH".
std::string Runfile(std::string_view workspace_relative_path);

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SUPPORT_FILES_H_
