// Repositories, and the place that push keeps in them.

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/recorder/test_recorder.h"
#include "tests/tools/cli/push/endpoint.h"
#include "tests/tools/cli/push/sampled.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Log = Endpoint::Log;
using Words = std::vector<std::string>;

constexpr int64_t kPeriod = 10'000'000;

struct Fixture {
  Sampled Record(bool compress = false) const {
    return Sampled({.output = RepositoryOutput{folder}, .compress = compress});
  }

  Process Follow(Words flags = {}, const Words& env = {}) const {
    flags.emplace_back("--follow");
    return Process(PushCommand(folder, endpoint.Url(), flags),
                   PushOptions(env));
  }

  ProcessResult CatchUp(const std::string& server = "main") const {
    return Run(PushCommand(folder, endpoint.Url(server), {"--state", state}),
               PushOptions());
  }

  void WaitForSamples(int64_t count) {
    endpoint.WaitFor(
        [&](const Log& log) { return log.Total("cpu") >= count * kPeriod; });
  }

  void WaitForStatus(int status) {
    endpoint.WaitFor([&](const Log& log) {
      return std::ranges::count(log.requests, status,
                                &Endpoint::Request::status) > 0;
    });
  }

  // By name, which is by time.
  Words Chunks() const {
    Words paths;
    for (const auto& entry : fs::directory_iterator(folder)) {
      if (entry.path().filename().string().starts_with("jfrw-"))
        paths.push_back(entry.path());
    }
    std::ranges::sort(paths);
    return paths;
  }

  TempDir dir;
  Endpoint endpoint;
  std::string folder = dir.Path("profiles/shop");
  std::string state = dir.Path("state");
};

ProcessResult Terminate(Process& sidecar) {
  sidecar.Kill(SIGTERM);
  ProcessResult result = sidecar.Wait();
  INFO(result.err);
  CHECK(result.exit_code == 0);
  return result;
}

TEST_CASE_METHOD(Fixture, "a sidecar sends each of several runs once") {
  Process sidecar = Follow();  // Before the folder exists.
  Sampled first = Record();
  Sampled second = Record(/*compress=*/true);
  for (int chunk = 1; chunk <= 2; ++chunk) {
    for (Sampled* run : {&first, &second}) {
      run->Add(100);
      Must((*run)->Flush());
    }
    WaitForSamples(200 * chunk);
  }
  Must(first->Stop());
  Must(second->Stop());
  Sampled restarted = Record();
  restarted.Add(50);
  Must(restarted->Dump(folder + "/dump.jfr"));
  Must(restarted->Stop());
  CHECK_THAT(Terminate(sidecar).err, ContainsSubstring("leaving out"));
  CHECK(endpoint.log().Total("cpu") == 450 * kPeriod);
  CHECK(endpoint.log().Total("duplicates") == 0);
}

TEST_CASE_METHOD(Fixture, "an open chunk is sent as it grows") {
  Sampled run = Record(/*compress=*/GENERATE(false, true));
  for (int step = 0; step < 3; ++step) {
    run.Add(100, /*stacks=*/20 + 20 * step);  // Old stacks, and new ones.
    REQUIRE(Eventually([&] {
      CatchUp();
      return endpoint.log().Total("cpu") >= run.count() * kPeriod;
    }));
    CHECK_THAT(Chunks().back(), ContainsSubstring(".open."));
  }
  run.Add(100);
  Must(run->Stop());
  CHECK(CatchUp().exit_code == 0);
  CHECK(endpoint.log().Total("cpu") == 400 * kPeriod);
  CHECK(endpoint.log().Total("cpu in test.C1.f1") ==
        (5 + 2 + 1 + 10) * kPeriod);
  CHECK(endpoint.log().Total("duplicates") == 0);
  CHECK(Chunks().size() == static_cast<size_t>(std::ranges::distance(
                               fs::directory_iterator(folder))));
}

TEST_CASE_METHOD(Fixture, "a killed sidecar goes on from its last upload") {
  Sampled run = Record();
  run.Add(1500, 1500, 20);
  Must(run->Stop());
  // The server has the upload of "hold", but the sidecar cannot know.
  const std::string step = GENERATE("stall", "hold");
  const std::string format = GENERATE("jfr", "otlp");
  run = Record();
  for (int chunk = 0; chunk < 3; ++chunk) {
    run.Add(100);
    Must(run->Flush());
  }
  Must(run->Stop());
  endpoint.Script("413 ok " + step);
  {
    Process sidecar = Follow({"--format", format});
    WaitForStatus(0);
    sidecar.Kill(SIGKILL);
    sidecar.Wait();
  }
  Process sidecar = Follow({"--format", format});
  const std::string type = format == "jfr" ? "cpu" : "samples";
  const int64_t total = 1800 * (format == "jfr" ? kPeriod : 1);
  endpoint.WaitFor([&](const Log& log) { return log.Total(type) >= total; });
  Terminate(sidecar);
  CHECK(endpoint.log().Total(type) == total);
  CHECK(endpoint.log().Total("duplicates") == (step == "hold" ? 1 : 0));
}

TEST_CASE_METHOD(Fixture, "chunks that were lost first are reported") {
  Sampled run = Record();
  const auto add_chunk = [&] {
    run.Add(10);
    Must(run->Flush());
    return Chunks().back();
  };
  add_chunk();
  CHECK(CatchUp().exit_code == 0);
  SECTION("deleted") {
    fs::remove(add_chunk());
    fs::remove(add_chunk());
    add_chunk();
    const ProcessResult result = CatchUp();
    CHECK(result.exit_code == 1);
    CHECK_THAT(result.err,
               ContainsSubstring("were deleted before they were sent"));
  }
  SECTION("damaged") {
    fs::resize_file(add_chunk(), 1000);
    add_chunk();
    CHECK_THAT(CatchUp().err, ContainsSubstring("since it is damaged"));
  }
  SECTION("with a record whose size is too large") {
    const std::string path = add_chunk();
    std::string bytes = ReadFile(path);
    // The first record's size becomes 2 MiB.
    bytes.replace(68, 4, "\x80\x80\x80\x01");
    WriteFile(path, bytes);
    add_chunk();
    CHECK_THAT(CatchUp().err, ContainsSubstring("since it is damaged"));
  }
  SECTION("with the whole run") {
    add_chunk();
    Must(run->Stop());
    for (const std::string& path : Chunks()) fs::remove(path);
    run = Record();
    add_chunk();
    CHECK_THAT(CatchUp().err, ContainsSubstring("before its end was seen"));
  }
  const ProcessResult again = CatchUp();
  CHECK(again.exit_code == 0);
  CHECK_THAT(again.err, !ContainsSubstring("deleted"));
  CHECK(endpoint.log().Total("cpu") == 20 * kPeriod);
}

TEST_CASE_METHOD(Fixture, "each destination has its own place") {
  Sampled run = Record();
  run.Add(10);
  Must(run->Stop());
  Process sidecar = Follow({"--state", state});
  WaitForSamples(10);
  const ProcessResult rival = CatchUp();
  CHECK(rival.exit_code == 1);
  CHECK_THAT(rival.err, ContainsSubstring("another jfrw push"));
  CHECK_THAT(CatchUp("other").err, ContainsSubstring("sent 10 samples"));
  Terminate(sidecar);

  for (const auto& entry : fs::directory_iterator(state))
    WriteFile(entry.path(), "nonsense");
  CHECK_THAT(CatchUp().err, ContainsSubstring("remove it"));
}

TEST_CASE_METHOD(Fixture, "a sidecar waits for credentials to be rotated") {
  Sampled run = Record();
  run.Add(10);
  Must(run->Stop());
  WriteFile(dir.Path("token"), "old-s3cret");
  endpoint.Script("echo");
  Process sidecar =
      Follow({"--state", state}, {"JFRW_PUSH_TOKEN_FILE=" + dir.Path("token")});
  WaitForSamples(10);
  WriteFile(dir.Path("next"), "new-s3cret");
  fs::rename(dir.Path("next"), dir.Path("token"));
  run = Record();
  run.Add(10);
  Must(run->Stop());
  CHECK_THAT(Terminate(sidecar).err, !ContainsSubstring("s3cret"));
  const Log& log = endpoint.log();
  CHECK(log.requests.front().authorization == "Bearer old-s3cret");
  CHECK(log.requests.back().authorization == "Bearer new-s3cret");
  CHECK(log.Total("cpu") == 20 * kPeriod);
  for (const auto& entry : fs::directory_iterator(state))
    CHECK_THAT(ReadFile(entry.path()), !ContainsSubstring("s3cret"));
}

TEST_CASE_METHOD(Fixture, "a stalled server does not hold up the end") {
  Sampled run = Record();
  run.Add(10);
  Must(run->Stop());
  endpoint.Script("stall");
  Process sidecar = Follow({"--timeout", "1h"});
  WaitForStatus(0);
  sidecar.Kill(SIGTERM);
  sidecar.Kill(SIGINT);  // Ends the grace period.
  const ProcessResult result = sidecar.Wait();
  CHECK(result.exit_code == 1);
  CHECK_THAT(result.err, ContainsSubstring("stopped before all was sent"));
}

}  // namespace
}  // namespace jfrw::test
