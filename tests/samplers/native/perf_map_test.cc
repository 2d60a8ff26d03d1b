#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "samplers/native/perf_map_reader.h"
#include "tests/support/files.h"

namespace jfrw::test {

namespace {

using native::PerfMapReader;

class Map {
 public:
  std::string path() const { return dir_.Path("perf.map"); }
  void Append(std::string_view text) const {
    std::ofstream(path(), std::ios::app) << text;
  }
  void Start(int64_t not_before = 0) {
    reader_ = std::make_unique<PerfMapReader>(path(), not_before);
  }
  std::optional<Frame> Sample(uintptr_t pc) const {
    return reader_->FrameAt(pc, reader_->CurrentVersion());
  }
  std::string Name(std::optional<Frame> frame) const {
    return frame ? reader_->NameOf(*frame) : "";
  }
  std::string NameAt(uintptr_t pc) const { return Name(Sample(pc)); }

 private:
  const TempDir dir_;
  std::unique_ptr<PerfMapReader> reader_;
};

TEST_CASE("a frame has the name that its address had when it was sampled") {
  Map map;
  map.Start();
  CHECK(!map.Sample(0x1010));
  map.Append("1000 20 first\n");
  const auto first = map.Sample(0x1010);
  const auto unnamed = map.Sample(0x1024);
  map.Append("0x1008 0x20 second\n");
  const auto second = map.Sample(0x1010);
  map.Append("1010 4 third\n1010 4 unfin");
  CHECK(map.NameAt(0x1010) == "third");
  CHECK(map.Name(first) == "first");
  CHECK(map.Name(second) == "second");
  CHECK(map.Name(unnamed).empty());
  CHECK(map.NameAt(0x1000).empty());

  // Once the file has been read, a function is one frame.
  const auto third = map.Sample(0x1011);
  CHECK(third == map.Sample(0x1013));
  map.Append("ished\n");
  CHECK(map.NameAt(0x1011) == "unfinished");
  CHECK(map.Name(third) == "third");
}

TEST_CASE("a perf map's text stays text and its bad lines are skipped") {
  Map map;
  map.Start();
  map.Append(
      "junk\n\n1000 zz a\n1000 10\n1000 0 empty\nffffffffffffffff 9 wraps\n");
  map.Append("2000 10 JS:*f /a/b.js:1 <b>%s\x1b[2J\r\n3000 10 _ZN1a1bEv\n");
  map.Append("4000 10 " + std::string(200'000, 'x') + "\n");
  for (int i = 0; i < 20'000; ++i)
    map.Append(absl::StrCat(absl::Hex(0x10000 + 16 * i), " 10 f", i, "\n"));
  CHECK(map.NameAt(0x1000).empty());
  CHECK(map.NameAt(0x2000) == "JS:*f /a/b.js:1 <b>%s?[2J");
  CHECK(map.NameAt(0x3000) == "_ZN1a1bEv");
  CHECK(map.NameAt(0x4000).substr(0, 4096) == std::string(4096, 'x'));
  int wrong = 0;
  for (int i = 0; i < 20'000; ++i)
    wrong += map.NameAt(0x1000F + 16 * i) == absl::StrCat("f", i) ? 0 : 1;
  CHECK(wrong == 0);
}

TEST_CASE("the lines of an earlier process or file name nothing") {
  Map map;
  map.Append("1000 10 earlier\n");
  SECTION("from before the program was loaded") { map.Start(INT64_MAX); }
  SECTION("from before the process began") {
    std::filesystem::last_write_time(
        map.path(),
        std::filesystem::last_write_time(map.path()) - std::chrono::hours(24));
    map.Start();
  }
  CHECK(map.NameAt(0x1000).empty());
  map.Append("2000 10 appended\n");
  CHECK(map.NameAt(0x2000) == "appended");
  CHECK(map.NameAt(0x1000).empty());
  const auto appended = map.Sample(0x2000);
  WriteFile(map.path(), "1000 10 written\n2000 10 afresh and longer\n");
  CHECK(map.NameAt(0x1000) == "written");
  CHECK(map.Name(appended).empty());
}

TEST_CASE("a perf map that someone else could have placed is not read") {
  Map map;
  const TempDir dir;
  const std::string other = dir.Path("other");
  WriteFile(other, "1000 10 planted\n");
  map.Start();
  std::filesystem::create_symlink(other, map.path());
  CHECK(!map.Sample(0x1000));
  std::filesystem::remove(map.path());
  std::filesystem::create_hard_link(other, map.path());
  CHECK(!map.Sample(0x1000));
  std::filesystem::remove(other);
  CHECK(map.NameAt(0x1000) == "planted");
  // Only root can give a file away.
  if (chown(map.path().c_str(), 65534, 65534) == 0) CHECK(!map.Sample(0x1000));
}

}  // namespace

}  // namespace jfrw::test
