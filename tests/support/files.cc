#include "tests/support/files.h"

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <system_error>

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void ThrowErrno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

fs::path RunfilesRoot() {
  if (const char* root = std::getenv("TEST_SRCDIR")) return root;
  return fs::read_symlink("/proc/self/exe").concat(".runfiles");
}

}  // namespace

TempDir::TempDir() {
  const char* parent = std::getenv("TEST_TMPDIR");
  path_ = fs::absolute(parent != nullptr ? parent : fs::temp_directory_path()) /
          "jfrw-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) ThrowErrno("cannot create " + path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempDir::Path(std::string_view name) const {
  return name.empty() ? path_ : (fs::path(path_) / name).string();
}

std::string ReadFile(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  std::string contents;
  std::array<char, 65536> block;
  while (in) {
    in.read(block.data(), block.size());
    contents.append(block.data(), in.gcount());
  }
  if (!in.eof()) ThrowErrno("cannot read " + path);
  return contents;
}

void WriteFile(const std::string& path, std::string_view contents) {
  std::ofstream out(path, std::ios::binary);
  out << contents;
  out.close();
  if (!out) ThrowErrno("cannot write " + path);
}

std::string Runfile(std::string_view workspace_relative_path) {
  const fs::path path =
      fs::absolute(RunfilesRoot() / "jfrw" / workspace_relative_path)
          .lexically_normal();
  if (!fs::exists(path)) {
    throw std::runtime_error("no runfile " + path.string() +
                             "; is it in the target's `data`?");
  }
  return path;
}

}  // namespace jfrw::test
