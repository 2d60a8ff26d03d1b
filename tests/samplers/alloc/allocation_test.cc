#include <unistd.h>

#include <atomic>
#include <cmath>
#include <cstdint>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "catch2/catch_approx.hpp"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "jfrw/jfrw.h"
#include "samplers/alloc/allocation_sampler.h"
#include "samplers/alloc/intervals.h"
#include "samplers/alloc/thinning.h"
#include "tests/recorder/test_recorder.h"
#include "tests/support/files.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using Catch::Approx;
using internal::Intervals;
constexpr char kLive[] = "profiler.LiveObject";

// A runtime whose objects are numbered, and made in function number `site`.
struct Heap {
  explicit Heap(Recorder& recorder, AllocationSamplerOptions options = {})
      : sampler(Start(recorder, std::move(options))) {}

  static std::unique_ptr<AllocationSampler> Start(
      Recorder& recorder, AllocationSamplerOptions options) {
    options.live = true;
    return Must(AllocationSampler::Start(recorder, options));
  }

  uint64_t Add(uint64_t site, uint64_t weight) {
    const Frame stack[] = {{site, 1}, {1000, 2}};
    const uint64_t id = ++last_id;
    sampler->Record(weight, {id, 24, "app/Item", -1, stack});
    return id;
  }

  std::unique_ptr<AllocationSampler> sampler;
  std::atomic<uint64_t> last_id{0};
};

std::map<std::string, double> LiveBySite(const Recording& recording) {
  std::map<std::string, double> bytes;
  for (const ReadEvent& object : recording.OfType(kLive)) {
    bytes[object.stack.empty() ? "" : object.stack.front().method] +=
        object.Double("allocationSize");
  }
  return bytes;
}

int64_t Converted(const std::string& path, const char* flag) {
  int64_t total = 0;
  for (const auto& [stack, bytes] : ConvertToCollapsed(path, {flag, "--total"}))
    total += bytes;
  return total;
}

TEST_CASE("the chance of a sample is that of a Poisson process") {
  for (const uint64_t interval : {2, 1000, 512 << 10}) {
    for (uint64_t size = 1; size < 100 * interval; size += size / 2 + 1) {
      const double ratio =
          static_cast<double>(size) / static_cast<double>(interval);
      CHECK(internal::SamplingChance(size, interval) ==
            Approx(-std::expm1(-ratio)).epsilon(1e-6));
    }
  }
}

TEST_CASE(
    "weights add up for every size, in a pattern as long as the interval") {
  constexpr uint64_t kInterval = 4096;
  // A fixed gap would meet only one of the first four.
  const std::vector<size_t> sizes = {64,   1000, 2008,
                                     1024, 4096, 10 * kInterval};
  constexpr int kRounds = 400'000;
  std::vector<double> totals(sizes.size());
  AllocationCounter counter;
  for (int round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (counter.Count(sizes[i]))
        totals[i] +=
            static_cast<double>(Intervals::Weigh(counter, sizes[i], kInterval));
    }
  }
  for (size_t i = 0; i < sizes.size(); ++i) {
    const double truth = static_cast<double>(sizes[i]) * kRounds;
    const double six_errors = 6 / std::sqrt(truth / kInterval);
    CHECK(totals[i] == Approx(truth).epsilon(six_errors));
  }
}

TEST_CASE("threads that allocate once are neither favoured nor missed") {
  double total = 0;
  for (int i = 0; i < 200'000; ++i) {
    AllocationCounter fresh;
    if (fresh.Count(100))
      total += static_cast<double>(Intervals::Weigh(fresh, 100, 1000));
  }
  CHECK(total == Approx(100 * 200'000).epsilon(0.05));
}

TEST_CASE("an interval of 1 takes every allocation at its size") {
  AllocationCounter counter;
  for (const size_t size : {1, 7, 1, 1 << 30}) {
    REQUIRE(counter.Count(size));
    CHECK(Intervals::Weigh(counter, size, 1) == size);
  }
  CHECK_FALSE(counter.Count(0));
}

TEST_CASE("thinning keeps each expected weight, and the total") {
  const std::vector<double> weights = {1, 2, 3, 500, 4, 1, 1, 9, 2, 7};
  constexpr int kOffsets = 10'000;
  std::vector<double> means(weights.size());
  for (int i = 0; i < kOffsets; ++i) {
    std::vector<double> thinned = weights;
    internal::Thin(thinned, 5, (i + 0.5) / kOffsets);
    if (i % 100 == 0) {
      CHECK(std::ranges::count(thinned, 0) == 5);
      CHECK(std::reduce(thinned.begin(), thinned.end()) == Approx(530));
    }
    for (size_t j = 0; j < means.size(); ++j) means[j] += thinned[j] / kOffsets;
  }
  for (size_t j = 0; j < means.size(); ++j)
    CHECK(means[j] == Approx(weights[j]).epsilon(0.01));
}

TEST_CASE(
    "a full table favours neither old objects nor new, and gives up each id "
    "once") {
  TestRecorder recorder(WithNumberResolver());
  Must(recorder->Configure(
      {{"jdk.ObjectAllocationSample", "enabled", "false"}}));
  std::set<uint64_t> gone;
  size_t releases = 0;
  Heap heap(*recorder, {.release = [&](uint64_t id) {
    gone.insert(id);
    ++releases;
  }});
  for (const uint64_t site : {1, 2, 3}) {
    for (int i = 0; i < 20'000; ++i) heap.Add(site, site == 2 ? 3000 : 1000);
  }
  const uint64_t huge = heap.Add(4, 50'000'000);
  CHECK_FALSE(gone.contains(huge));
  CHECK(heap.sampler->statistics().live_samples > 2000);
  CHECK(heap.sampler->statistics().live_samples < 5000);
  auto bytes = LiveBySite(ReadWith(Reader::kJdk25, recorder.Finish()));
  // The smallest has about 700 samples, within 4%.
  CHECK(bytes["f1"] == Approx(20e6).epsilon(0.22));
  CHECK(bytes["f2"] == Approx(60e6).epsilon(0.15));
  CHECK(bytes["f3"] == Approx(20e6).epsilon(0.22));
  CHECK(bytes["f4"] == 50e6);
  CHECK(gone.size() == 60'001);
  CHECK(releases == 60'001);
}

TEST_CASE(
    "live objects with deep stacks leave room for other samplers' stacks") {
  TestRecorder recorder(WithNumberResolver());
  Must(recorder->Configure(
      {{"jdk.ObjectAllocationSample", "enabled", "false"}}));
  Heap heap(*recorder);
  std::vector<Frame> stack(200, Frame{1, 1});
  for (uint64_t id = 1; id <= 4000; ++id) {
    stack[0].detail = id % 64;
    stack[1].detail = id / 64;
    heap.sampler->Record(1000, {id, 24, "app/Item", -1, stack});
    if (id % 50 == 0) Must(recorder->Flush());
  }
  CHECK(recorder->statistics().stacks_refused == 0);
  CHECK(heap.sampler->statistics().live_samples < 1000);
  CHECK(static_cast<double>(heap.sampler->statistics().live_bytes) ==
        Approx(4e6).epsilon(0.2));
}

TEST_CASE(
    "every file holds one list of live objects, whatever was dumped before") {
  const TempDir dir;
  const std::string kind = GENERATE("file", "zstd", "repository");
  CAPTURE(kind);
  RecorderOptions options = WithNumberResolver();
  options.output = FileOutput{dir.Path(kind == "zstd" ? "a.jfr.zst" : "a.jfr")};
  if (kind == "repository")
    options.output = RepositoryOutput{dir.Path("chunks")};
  const auto recorder = Must(Recorder::Start(options));
  Heap heap(*recorder);
  const uint64_t first = heap.Add(1, 1000);
  heap.Add(2, 20'000);
  Must(recorder->Dump(dir.Path("1.jfr")));
  heap.sampler->Freed(first);
  heap.Add(3, 300'000);
  Must(recorder->Dump(dir.Path("2.jfr")));
  heap.Add(4, 4'000'000);
  heap.sampler->Stop();
  Must(recorder->Dump(dir.Path("3.jfr")));

  const auto dumps =
      ReadAllWith(Reader::kJdk25,
                  {dir.Path("1.jfr"), dir.Path("2.jfr"), dir.Path("3.jfr")});
  using Sites = std::map<std::string, double>;
  CHECK(LiveBySite(dumps[0]) == Sites{{"f1", 1e3}, {"f2", 2e4}});
  CHECK(LiveBySite(dumps[1]) == Sites{{"f2", 2e4}, {"f3", 3e5}});
  CHECK(LiveBySite(dumps[2]) == Sites{{"f2", 2e4}, {"f3", 3e5}, {"f4", 4e6}});
  CHECK(dumps[2].Count("jdk.ObjectAllocationSample") == 4);
  if (kind != "file") return;

  const auto objects =
      ReadEverywhere(dir.Path("2.jfr")).OfType("jdk.OldObjectSample");
  REQUIRE(objects.size() == 2);
  CHECK(objects[0].Int("objectSize") == 24);
  CHECK(objects[0].Int("objectAge") ==
        objects[0].Int("startTime") - objects[0].Int("allocationTime"));
  CHECK(objects[0].Text("object").find("app.Item") != std::string::npos);
  CHECK(objects[0].thread->os_id == getpid());
  CHECK(Converted(dir.Path("2.jfr"), "--live") == 320'000);
  CHECK(Converted(dir.Path("2.jfr"), "--alloc") == 321'000);
}

TEST_CASE("a sweep follows moved objects, and vouches only for older ones") {
  TestRecorder recorder(WithNumberResolver());
  Heap heap(*recorder);
  for (const uint64_t site : {1, 2, 3, 4}) heap.Add(site, 1000 * site);
  const int64_t collected_at = recorder->clock().Now();
  while (recorder->clock().Now() == collected_at) std::this_thread::yield();
  heap.Add(5, 5000);
  // The first two trade places, and the third is dead.
  const std::map<uint64_t, uint64_t> moves = {
      {1, 2}, {2, 1}, {3, 0}, {4, 3}, {5, 5}};
  heap.sampler->Sweep([&](uint64_t id) { return moves.at(id); }, collected_at);
  heap.sampler->Freed(2);
  heap.sampler->Freed(4);
  CHECK(LiveBySite(ReadWith(Reader::kJdk25, recorder.Finish())) ==
        std::map<std::string, double>{{"f2", 2000}, {"f4", 4000}});
}

TEST_CASE(
    "threads record and free while dumps are taken and the recorder stops") {
  const TempDir dir;
  auto recorder = std::make_unique<TestRecorder>(WithNumberResolver());
  Must((*recorder)->Configure(
      {{"jdk.ObjectAllocationSample", "enabled", "false"}}));
  Heap heap(**recorder);
  heap.Add(9, 1'000'000'000);
  std::atomic<bool> done{false};
  std::vector<std::thread> threads;
  for (uint64_t site = 1; site <= 3; ++site) {
    threads.emplace_back([&, site] {
      while (!done) heap.sampler->Freed(heap.Add(site, 1000));
    });
  }
  for (int i = 0; i < 3; ++i) Must((*recorder)->Dump(dir.Path("dump.jfr")));
  Must((*recorder)->Stop());
  done = true;
  for (std::thread& thread : threads) thread.join();
  recorder.reset();
  heap.Add(1, 1000);
  const Recording dump = ReadWith(Reader::kJdk25, dir.Path("dump.jfr"));
  CHECK(LiveBySite(dump)["f9"] == 1e9);
  CHECK(dump.Count(kLive) <= 4);
}

TEST_CASE(
    "the allocation sampler refuses a wrong interval and a second of its "
    "kind") {
  TestRecorder recorder;
  CHECK_FALSE(AllocationSampler::Start(*recorder, {.interval = 0}).ok());
  CHECK_FALSE(
      AllocationSampler::Check({.interval = kMaxAllocationInterval + 1}).ok());
  const auto first = Must(AllocationSampler::Start(*recorder, {}));
  CHECK(
      absl::IsAlreadyExists(AllocationSampler::Start(*recorder, {}).status()));
  first->Stop();
  CHECK(AllocationSampler::Start(*recorder, {}).ok());
}

TEST_CASE("C samples and follows allocations") {
  const TempDir dir;
  const std::string path = dir.Path("c.jfr");
  const jfrw_options options = {.size = sizeof options, .path = path.c_str()};
  jfrw_recorder* recorder = nullptr;
  REQUIRE(jfrw_start(&options, &recorder, nullptr) == JFRW_OK);
  std::vector<uint64_t> released;
  jfrw_alloc_options sampling = {
      sizeof sampling, 1, 2,
      [](void* list, uint64_t id) {
        static_cast<std::vector<uint64_t>*>(list)->push_back(id);
      },
      &released};
  jfrw_alloc_sampler* sampler = nullptr;
  CHECK(jfrw_alloc_start(recorder, &sampling, &sampler, nullptr) ==
        JFRW_INVALID_ARGUMENT);
  jfrw_alloc_counter counter = {};
  REQUIRE(jfrw_alloc_count(&counter, 8));
  CHECK(jfrw_alloc_weigh(sampler, &counter, 8) == 0);

  sampling.flags = JFRW_ALLOC_LIVE;
  REQUIRE(jfrw_alloc_start(recorder, &sampling, &sampler, nullptr) == JFRW_OK);
  for (const uint64_t id : {1, 2, 3}) {
    REQUIRE(jfrw_alloc_count(&counter, id * 100));
    const jfrw_alloc_info info = {sizeof info, id, id * 100, "table"};
    CHECK(jfrw_alloc_record(sampler,
                            jfrw_alloc_weigh(sampler, &counter, id * 100),
                            &info) == JFRW_OK);
  }
  const jfrw_alloc_info wrong = {.size = sizeof wrong, .depth = 3};
  CHECK(jfrw_alloc_record(sampler, 1, &wrong) == JFRW_INVALID_ARGUMENT);
  jfrw_alloc_forget(sampler, 1);
  const auto update = [](void*, uint64_t id) -> uint64_t {
    return id == 2 ? 0 : 7;
  };
  CHECK(jfrw_alloc_sweep(sampler, update, nullptr, JFRW_NOW) == JFRW_OK);
  REQUIRE(jfrw_stop(recorder, nullptr) == JFRW_OK);
  jfrw_free(recorder);
  jfrw_alloc_free(sampler);

  const Recording recording = ReadWith(Reader::kJdk25, path);
  CHECK(recording.Count("jdk.ObjectAllocationSample") == 3);
  CHECK(LiveBySite(recording) == std::map<std::string, double>{{"", 300}});
  CHECK(released == std::vector<uint64_t>{7});
}

}  // namespace
}  // namespace jfrw::test
