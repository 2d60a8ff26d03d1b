// Inputs, the filters of time, threads and frames, and the timeline.

#include <algorithm>
#include <filesystem>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "profile/thread_pools.h"
#include "profile/timeline.h"
#include "tests/tools/cli/read/command.h"
#include "tests/tools/cli/read/crafted.h"
#include "tests/tools/cli/read/traced.h"
#include "tools/cli/read_profile.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using profile::Detail;
using profile::Profile;
using Words = std::vector<std::string>;

constexpr int64_t kSecond = 1'000'000'000;

std::string Shop(TracedRecorder& shop) {
  shop.On("http-exec-1");
  shop.Cpu(1000, "a.Server.run;a.Cart.total");
  shop.Cpu(20'000, "a.Server.run;java.util.Arrays.sort");
  shop.Rotate();
  shop.On("http-exec-12");
  shop.Cpu(50'000, "a.Server.run;a.Cart.total");
  shop.Waiting(10'000, 401, "a.Db.ask");
  shop.Rotate();
  shop.On("Main Loop");
  shop.Cpu(90'000, "main;compress");
  shop.Lock(15'000, 45'000, "a.Cache.get");
  return shop.Finish();
}

// A chunk of 10 s with `count` samples in `method`, whose ids depend on
// `count`.
std::string Chunk(int start_second, const std::string& method, int count) {
  CraftedChunk chunk;
  for (int i = 0; i < count; ++i) chunk.AddSample(chunk.Class("a/B"), method);
  return chunk.Finish(2, start_second);
}

std::map<std::string, uint64_t> ByLeaf(const Profile& profile) {
  std::map<std::string, uint64_t> counts;
  for (const auto& [stack, weight] : profile.views[0].by_stack)
    counts[profile.FullName(
        profile.MethodOf(profile.stacks[stack].frames[0]))] += weight.count;
  return counts;
}

TEST_CASE("filters choose alike in a view and in a cut") {
  TracedRecorder shop(false);
  const std::string path = Shop(shop);
  const std::string total = "a.Server.run;a.Cart.total";
  const std::string sort = "a.Server.run;java.util.Arrays.sort";
  const std::pair<Words, Stacks> cases[] = {
      {{"--from", "10s", "--to", "1min"}, {{total, 1}, {sort, 1}}},
      {{"--from", "-30s"}, {{"main;compress", 1}}},
      {{"--to=2s"}, {{total, 1}}},
      {{"--thread", "http-exec-1"}, {{total, 1}, {sort, 1}}},
      {{"--thread", " HTTP-*-1? ", "--thread", "main loop"},
       {{total, 1}, {"main;compress", 1}}},
      {{"-I", "cart.tot"}, {{total, 2}}},
      {{"-I", "java/util/*", "--include", "compress"},
       {{sort, 1}, {"main;compress", 1}}},
      {{"-X", "a.*.run"}, {{"main;compress", 1}}},
      {{"-I", "Server", "-X", "sort", "--thread", "http*", "--from", "5s"},
       {{total, 1}}},
  };
  const TempDir dir;
  for (const auto& [flags, expected] : cases) {
    CAPTURE(flags);
    CHECK(Collapsed(path, "cpu", flags) == expected);
    Words cut = {"cut", path, "-o", dir.Path("cut.jfr")};
    cut.insert(cut.end(), flags.begin(), flags.end());
    REQUIRE(Jfrw(cut).exit_code == 0);
    CHECK(Collapsed(dir.Path("cut.jfr"), "cpu") == expected);
  }
}

TEST_CASE("adjacent ranges share a long wait out, and miss none of it") {
  TracedRecorder shop(false);
  const std::string path = Shop(shop);
  CHECK(Collapsed(path, "lock", {"--to", "20s"}).at("a.Cache.get") == 5000);
  CHECK(Collapsed(path, "lock", {"--from", "20s"}).at("a.Cache.get") == 25'000);
  CHECK(Collapsed(path, "wall", {"--to", "12.01s"}).at("a.Db.ask") == 41 * 50);
  CHECK(Collapsed(path, "wall", {"--from", "12.01s"}).at("a.Db.ask") ==
        360 * 50);
}

TEST_CASE("a filter that matches nothing shows what there is") {
  TracedRecorder shop(false);
  const std::string path = Shop(shop);
  const TempDir dir;
  const std::pair<Words, std::string> cases[] = {
      {{"--thread", "http-exec"}, "has the threads \"http-exec-*\", "},
      {{"-I", "Cart.totl"}, "has methods such as \"a.Cart.total\""},
      {{"--thread", "Main*", "--to", "2s"}, "matches nothing"},
      {{"--from", "3min"}, "outside the recording, which runs from"}};
  for (const auto& [flags, message] : cases) {
    for (Words words :
         {Words{"report", path}, Words{"cut", path, "-o", dir.Path("a.jfr")}}) {
      words.insert(words.end(), flags.begin(), flags.end());
      const ProcessResult result = Jfrw(words);
      CHECK(result.exit_code == 1);
      CHECK_THAT(result.err, ContainsSubstring(message));
    }
  }
  CHECK_FALSE(std::filesystem::exists(dir.Path("a.jfr")));
  CHECK_THAT(Jfrw({"report", path, "--from", "60s", "--to", "70s"}).err,
             ContainsSubstring("no sample or wait in that range"));
  const ProcessResult partly =
      Jfrw({"report", path, "-I", "Cart", "-X", "Nope"});
  CHECK(partly.exit_code == 0);
  CHECK_THAT(partly.err, ContainsSubstring("-X \"Nope\" matches nothing"));
}

TEST_CASE(
    "files and folders add up, each once, whatever ids their chunks use") {
  const TempDir dir;
  std::filesystem::create_directory(dir.Path("chunks"));
  std::string many;
  for (int i = 0; i < 60; ++i)
    many += Chunk(10 * i, i % 3 == 0 ? "f" : "g", 1 + i % 2);
  WriteFile(dir.Path("many.jfr"), many);
  WriteFile(dir.Path("chunks/1.jfr"), Chunk(600, "g", 5));
  WriteFile(dir.Path("chunks/2.jfr"), Chunk(610, "h", 7));
  WriteFile(dir.Path("chunks/notes.txt"), "not a recording");
  const Words inputs = {dir.Path("many.jfr"), dir.Path("chunks")};
  const Profile all = Must(cli::ReadProfile(inputs, {}));
  using Counts = std::map<std::string, uint64_t>;
  CHECK(ByLeaf(all) == Counts{{"a.B.f", 30}, {"a.B.g", 65}, {"a.B.h", 7}});
  CHECK(all.stacks.size() == 3);

  cli::ReadOptions part;
  part.filter.from =
      Must(profile::TimeBound::Parse("295s", absl::UTCTimeZone()));
  part.filter.to = Must(profile::TimeBound::Parse("325s", absl::UTCTimeZone()));
  const Profile some = Must(cli::ReadProfile(inputs, part));
  CHECK(ByLeaf(some) == Counts{{"a.B.f", 1}, {"a.B.g", 3}});
  CHECK(some.end_nanos - some.start_nanos == 30 * kSecond);
  CHECK(some.event_counts.at("jdk.ExecutionSample") <
        10);  // The rest was skipped.

  CHECK_THAT(
      std::string(cli::ReadProfile({inputs[1], dir.Path("chunks/2.jfr")}, {})
                      .status()
                      .message()),
      ContainsSubstring("is given twice"));
  // The first damage is the one that is reported.
  const size_t middle = many.find("FLR", many.size() / 2);
  many.replace(middle + 24, 8, 8, '\x7F');
  many.resize(many.size() - 5);
  WriteFile(inputs[0], many);
  CHECK_THAT(std::string(cli::ReadProfile(inputs, {}).status().message()),
             ContainsSubstring(
                 absl::StrCat("many.jfr\" is damaged at offset ", middle)));
}

TEST_CASE("any input that was cut short is reported, and no finished one") {
  TracedRecorder shop(false);
  const TempDir dir;
  WriteFile(dir.Path("b.jfr"), ReadFile(Shop(shop)));
  CHECK_FALSE(Must(cli::ReadProfile(dir.Path())).losses.cut_short);
  TestRecorder running;
  running.DeclareSamples().Commit(ThreadState::kRunnable);
  Must(running->Flush());
  WriteFile(dir.Path("a.jfr"), ReadFile(running.path()));
  CHECK(Must(cli::ReadProfile(dir.Path())).losses.cut_short);
  CHECK(absl::IsInvalidArgument(cli::ReadProfile("").status()));
}

TEST_CASE("stdin can be filtered from its end") {
  TracedRecorder shop(false);
  const ProcessResult result = RunOrThrow(
      {"sh", "-c", "cat \"$1\" | \"$0\" flame - --from -30s --collapsed -o -",
       Runfile("tools/cli/jfrw"), Shop(shop)});
  CHECK(result.out == "main;compress 1\n");
}

TEST_CASE(
    "moments put each event at its time, and pools join numbered threads") {
  TracedRecorder shop(false);
  const Profile profile =
      Must(cli::ReadProfile({Shop(shop)}, {.detail = Detail::kStacks}));
  const auto second_of = [&](uint32_t slice) {
    const int64_t middle =
        profile.slices.origin + profile.slices.nanos * slice + kSecond / 2;
    return (middle - profile.start_nanos) / kSecond;
  };
  std::vector<int64_t> seconds;
  for (const Profile::Moment& moment : profile.views[0].moments) {
    seconds.push_back(second_of(moment.slice));
    CHECK(moment.size == 10'000'000);
  }
  std::ranges::sort(seconds);
  CHECK(seconds == std::vector<int64_t>{1, 20, 50, 90});
  const Profile::Moment wait =
      std::ranges::find(profile.views, "lock", &Profile::View::name)
          ->moments.at(0);
  CHECK(second_of(wait.slice) == 15);
  CHECK(second_of(wait.slice + wait.slices - 1) == 45);

  const auto pools = profile::ThreadPools::Of(profile);
  REQUIRE(pools.pools.size() == 2);
  CHECK(pools.pools[0].name == "http-exec-*");
  CHECK(pools.pools[0].threads.size() == 2);
}

TEST_CASE("a timeline keeps every weight near its time as it grows both ways") {
  profile::Timeline timeline(Detail::kStacks);
  profile::Timeline::Series& series = timeline.NewSeries();
  std::mt19937_64 random(7);
  constexpr int64_t kMiddle = 1'000'000 * kSecond;
  constexpr int kEvents = 30'000;
  for (const int64_t reach : {kSecond, 70 * kSecond, 3000 * kSecond}) {
    timeline.Cover({kMiddle - reach, kMiddle + reach});
    for (int i = 0; i < kEvents; ++i) {
      const int64_t time =
          kMiddle - reach + static_cast<int64_t>(random() % (2 * reach));
      // The thread is the event's time in tens of seconds.
      timeline.Add(
          series, {time, time},
          {.thread = static_cast<uint32_t>(time / (10 * kSecond)), .count = 1});
    }
  }
  const Profile::Slices slices = timeline.Finish();
  CHECK(slices.count > Profile::Slices::kMaxCount / 2);
  CHECK(slices.count <= Profile::Slices::kMaxCount);
  uint64_t count = 0;
  size_t misplaced = 0;
  for (const Profile::Moment& moment : timeline.Take(series)) {
    count += moment.count;
    const int64_t begin = slices.origin + moment.slice * slices.nanos;
    const int64_t earliest = 10 * kSecond * moment.thread;
    misplaced +=
        begin + slices.nanos <= earliest || begin >= earliest + 10 * kSecond
            ? 1
            : 0;
  }
  CHECK(count == 3 * kEvents);
  CHECK(misplaced == 0);
}

}  // namespace
}  // namespace jfrw::test
