// What becomes of a file that has the name of a new recording.

#include "session/output_claim.h"

#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <filesystem>
#include <set>
#include <thread>

#include "recorder/recorder.h"
#include "session/earlier_recordings.h"
#include "tests/support/files.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using session::EarlierRecording;
using session::OutputClaim;

struct Started {
  std::string path;
  std::unique_ptr<Recorder> recorder;
};

Started Start(const std::string& path, bool generated = false) {
  const auto claim = OutputClaim::Make(path, generated).value();
  auto recorder = Recorder::Start(
      {.output = FileOutput{claim->path()}, .output_timeout = 1min});
  claim->Keep();
  return {claim->path(), std::move(recorder).value()};
}

std::set<std::string> List(const TempDir& dir) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(dir.Path()))
    names.insert(entry.path().filename());
  return names;
}

TEST_CASE("an earlier recording is moved aside, or put back after a failure") {
  const std::string ending = GENERATE(".jfr", ".jfr.zst", "");
  const TempDir dir;
  const std::string path = dir.Path("app" + ending);
  Start(path);
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  const std::string first = ReadFile(path);
  CHECK(OutputClaim::Make(path, /*generated=*/false).ok());
  CHECK(List(dir).size() == 1);
  CHECK(ReadFile(path) == first);

  Start(path);
  const std::string aside = dir.Path("app.old-1" + ending);
  CHECK(ReadFile(aside) == first);
  CHECK(fs::status(path).permissions() == fs::status(aside).permissions());
  session::MarkAsEmpty(path);
  Start(path);
  CHECK(List(dir).size() == 2);

  // The mark does not cover what is copied over the file later.
  session::MarkAsEmpty(path);
  fs::last_write_time(path, fs::last_write_time(path) + 1s);
  Start(path);
  CHECK(List(dir).size() == 3);
}

TEST_CASE("a restart loop neither displaces a long run nor piles up files") {
  const TempDir dir;
  const std::string path = dir.Path("app.jfr");
  WriteFile(dir.Path("app.old-1.jfr"), "the user's");
  Start(path);
  fs::last_write_time(path, fs::last_write_time(path) + 1h);
  const std::string crashed = ReadFile(path);
  for (int i = 0; i < 20; ++i) Start(path);
  CHECK(ReadFile(dir.Path("app.old-1.jfr")) == "the user's");
  CHECK(ReadFile(dir.Path("app.old-2.jfr")) == crashed);
  CHECK(List(dir).contains("app.old-21.jfr"));
  CHECK(List(dir).size() < 10);
}

// The indexes of those that stay, when each start prunes.
std::vector<size_t> Survivors(const std::vector<EarlierRecording>& runs) {
  std::vector<size_t> kept;
  for (size_t next = 0; next < runs.size(); ++next) {
    kept.push_back(next);
    std::vector<EarlierRecording> present(kept.size());
    for (size_t i = 0; i < kept.size(); ++i) present[i] = runs[kept[i]];
    const std::vector<bool> keep = session::WorthKeeping(present);
    size_t i = 0;
    std::erase_if(kept, [&](size_t) { return !keep[i++]; });
  }
  return kept;
}

TEST_CASE("the run that began a restart loop is kept") {
  const auto loop = [](std::vector<EarlierRecording> runs,
                       EarlierRecording each) {
    runs.resize(100, each);
    return Survivors(runs);
  };
  using Kept = std::vector<size_t>;
  CHECK(loop({}, {24h}) == Kept{97, 98, 99});
  CHECK(loop({{24h}, {5min}}, {2s}) == Kept{0, 1, 97, 98, 99});
  CHECK(loop({{9s}, {9s, true}}, {9s, true}) == Kept{1, 97, 98, 99});
  CHECK(loop({{9s}, {9s, true}}, {9s}) == Kept{1, 97, 98, 99});
}

TEST_CASE("a file of another kind is refused") {
  const TempDir dir;
  const std::string name = GENERATE("app.jar", "app.jfr", "data.zst");
  WriteFile(dir.Path(name), "PK\3\4 precious");
  fs::create_symlink(name, dir.Path("link.jfr"));
  for (const std::string& path : {dir.Path(name), dir.Path("link.jfr")}) {
    const auto claim = OutputClaim::Make(path, /*generated=*/false);
    CHECK(claim.status().message().find("is not a recording") !=
          std::string::npos);
  }
  CHECK(ReadFile(dir.Path(name)) == "PK\3\4 precious");
}

TEST_CASE("what a power failure leaves does not block the next recording") {
  const TempDir dir;
  WriteFile(dir.Path("app.jfr"), std::string(8192, '\0'));
  Start(dir.Path("app.jfr"));
  CHECK(List(dir) == std::set<std::string>{"app.jfr", "app.old-1.jfr"});
}

TEST_CASE("recordings that start together each get a name") {
  const TempDir dir;
  const bool generated = GENERATE(true, false);
  std::vector<Started> all(4);
  std::vector<std::thread> threads;
  threads.reserve(all.size());
  for (Started& each : all)
    threads.emplace_back([&] { each = Start(dir.Path("a.jfr"), generated); });
  for (std::thread& thread : threads) thread.join();
  const std::string own = generated ? "a" : "a." + std::to_string(getpid());
  CHECK(List(dir) ==
        std::set<std::string>{"a.jfr", own + "-2.jfr", own + "-3.jfr",
                              own + (generated ? "-4.jfr" : ".jfr")});
}

}  // namespace

}  // namespace jfrw::test
