// jfrw export, judged by pprof's parser and the OpenTelemetry Collector's.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "recorder/recorder.h"
#include "samplers/alloc/allocation_sampler.h"
#include "tests/recorder/test_recorder.h"
#include "tests/tools/cli/export/decoded.h"
#include "tests/tools/cli/read/command.h"
#include "tests/tools/cli/read/crafted.h"
#include "tests/tools/cli/read/traced.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using Sums = Decoded::Sums;
using Words = std::vector<std::string>;

constexpr int64_t kMilli = 1'000'000;
constexpr char kTrace[] = "0102030405060708f1f2f3f4f5f6f7f8";

Decoded Export(const std::string& format, Words words) {
  const TempDir dir;
  const std::string path = dir.Path("out");
  words.insert(words.begin(), {"export", "--format", format, "-o", path});
  const ProcessResult result = Jfrw(words);
  INFO(result.err);
  REQUIRE(result.exit_code == 0);
  return format == "pprof" ? ReadPprof(path) : ReadOtlp({path});
}

// As "cpu/nanoseconds every 10 cpu/nanoseconds".
Words Describe(const Decoded& decoded) {
  Words lines;
  for (const Decoded::Profile& each : decoded.profiles) {
    lines.push_back(absl::StrCat(each.type, "/", each.unit, " every ",
                                 each.period, " ", each.period_type, "/",
                                 each.period_unit));
  }
  return lines;
}

// Two requests and a job, over two chunks. A span is renamed as it ends.
std::string RecordShop(TracedRecorder& shop) {
  const TraceContext request(0x0102030405060708, 0xf1f2f3f4f5f6f7f8, 0xa1,
                             "GET");
  const TraceContext query(0x0102030405060708, 0xf1f2f3f4f5f6f7f8, 0xa2,
                           "SELECT");
  const TraceContext other(0, 7, 0xb1, "POST");
  shop.On("http-1", request);
  shop.Cpu(1000, "app/Web.serve;app/Cart.total");
  shop.Cpu(1010, "app/Web.serve;app/Cart.total");
  shop.Running(1000, 2, "app/Web.serve;app/Cart.total");
  shop.Lock(1100, 1400, "app/Web.serve;app/Cache.get");
  shop.Rotate();
  shop.On("http-1", query);
  shop.Cpu(1500, "app/Web.serve;app/Db.query;send");
  shop.Waiting(1500, 10, "app/Web.serve;app/Db.query;recv");
  shop.End(query, 0xa1, 1450, 2100);
  shop.End({request.trace_id_high(), request.trace_id_low(), 0xa1, "GET /cart"},
           0, 990, 2200);
  shop.On("http-2", other);
  shop.Cpu(50'000, "app/Web.serve;app/Cart.total");
  shop.Running(50'000, 1, "app/Web.serve");
  shop.End(other, 0, 49'990, 50'060);
  shop.On("job");
  for (int i = 0; i < 4; ++i) shop.Cpu(60'000 + i * 10, "app/Job.run");
  shop.Cpu(70'000, "");
  return shop.Finish();
}

TEST_CASE("pprof has every view, under the conventional names") {
  TracedRecorder shop;
  const std::string path = RecordShop(shop);
  const Decoded all = Export("pprof", {path, "--service", "shop"});
  CHECK(all.Totals() == Sums{{"samples", 9},
                             {"cpu", 90 * kMilli},
                             {"wall_samples", 13},
                             {"wall", 650 * kMilli},
                             {"contentions", 1},
                             {"delay", 300 * kMilli}});
  CHECK(all.default_type == "cpu");
  CHECK(Describe(all)[1] == "cpu/nanoseconds every 10000000 cpu/nanoseconds");
  CHECK(all.ByLabel("samples", "service_name") == Sums{{"shop", 9}});
  CHECK(all.ByLabel("contentions", "class") == Sums{{"app.Cache", 1}});
  CHECK(all.ByStack("contentions") == Sums{{"app.Web.serve;app.Cache.get", 1}});

  const Decoded some =
      Export("pprof", {path, "--view", " Lock, wall", "--view=lock"});
  CHECK(Describe(some) == Words{"contentions/count every 1 mutex/count",
                                "delay/nanoseconds every 1 mutex/count",
                                "wall_samples/count every 1 mutex/count",
                                "wall/nanoseconds every 1 mutex/count"});
  CHECK(some.default_type == "delay");
  CHECK(Export("pprof", {path, "--view", "lock,all"}).Totals() == all.Totals());
}

TEST_CASE("OTLP has a profile for each view, and the resource") {
  TracedRecorder shop;
  const std::string path = RecordShop(shop);
  const Decoded all =
      Export("otlp", {path, "--service", "shop", "--label", "zone = a=b\xff"});
  CHECK(Describe(all) ==
        Words{"samples/count every 10000000 cpu/nanoseconds",
              "wall/nanoseconds every 50000000 wall/nanoseconds",
              "contentions/count every 1 mutex/count",
              "delay/nanoseconds every 1 mutex/count"});
  CHECK(all.resource ==
        Decoded::Labels{{"service.name", "shop"}, {"zone", "a=b\uFFFD"}});
  CHECK(all.ByStack("delay") ==
        Sums{{"app.Web.serve;app.Cache.get;app.Cache", 300 * kMilli}});
  CHECK(Export("otlp", {path}).resource.at("service.name") ==
        "unknown_service");
}

TEST_CASE("OTLP keeps each stack's CPU time where intervals differ") {
  const TempDir dir;
  Words inputs;
  for (const int millis : {1, 10}) {
    CraftedChunk chunk;
    chunk.AddSetting(chunk.DeclareStandard("jdk.ExecutionSample"), "period",
                     chunk.PooledString(absl::StrCat(millis, " ms")));
    chunk.AddSample(chunk.Class("A"), absl::StrCat("every", millis));
    WriteFile(inputs.emplace_back(dir.Path(absl::StrCat(millis, ".jfr"))),
              chunk.Finish(2, int64_t{10} * millis));
  }
  const Decoded all = Export("otlp", inputs);
  CHECK(Describe(all) == Words{"samples/count every 1 cpu/nanoseconds"});
  CHECK(all.ByStack("samples") ==
        Sums{{"A.every1", kMilli}, {"A.every10", 10 * kMilli}});
}

TEST_CASE("samples have their thread, span, trace and state") {
  const std::string format = GENERATE("pprof", "otlp");
  const auto key = [&](std::string_view of, std::string_view what) {
    return absl::StrCat(of, format == "pprof" ? "_" : ".", what);
  };
  TracedRecorder shop;
  const std::string path = RecordShop(shop);
  const Decoded all = Export(format, {path});
  CHECK(all.ByLabel("samples", key("thread", "name")) ==
        Sums{{"http-1", 3}, {"http-2", 1}, {"job", 5}});
  CHECK(all.ByLabel("samples", key("thread", "id")) ==
        Sums{{"2", 3}, {"3", 1}, {"4", 5}});
  const Sums names{{"", 5}, {"GET /cart", 2}, {"POST", 1}, {"SELECT", 1}};
  CHECK(all.ByLabel("samples", key("span", "name")) == names);
  CHECK(all.ByLabel("samples", "span_id") == Sums{{"", 5},
                                                  {"00000000000000a1", 2},
                                                  {"00000000000000a2", 1},
                                                  {"00000000000000b1", 1}});
  CHECK(all.ByLabel("samples", "trace_id") ==
        Sums{{"", 5}, {kTrace, 3}, {"00000000000000000000000000000007", 1}});
  CHECK(all.ByLabel("wall", format == "pprof" ? "state" : "thread.state") ==
        Sums{{"running", 150 * kMilli}, {"waiting", 500 * kMilli}});
  CHECK(
      Export(format, {path, "--trace", kTrace}).ByLabel("samples", "span_id") ==
      Sums{{"00000000000000a1", 2}, {"00000000000000a2", 1}});

  const Decoded named = Export(format, {path, "--without", "traces"});
  CHECK(named.ByLabel("samples", key("span", "name")) == names);
  CHECK(named.ByLabel("samples", "trace_id") == Sums{{"", 9}});
  const Decoded bare =
      Export(format, {path, "--view", "cpu", "--without", "Threads, span"});
  CHECK(bare.profiles[0].samples == all.ByStack("samples").size());
  for (const Decoded::Sample& sample : bare.samples)
    CHECK(sample.labels.empty());
}

TEST_CASE("idle time is labelled, and can be left out") {
  TracedRecorder recorder;
  recorder.Running(1000, 1, "app/Job.run");
  recorder.On("pool-1");
  recorder.Waiting(1000, 4,
                   "java/util/concurrent/ThreadPoolExecutor.getTask;"
                   "jdk/internal/misc/Unsafe.park");
  const std::string path = recorder.Finish();
  CHECK(Export("pprof", {path}).ByLabel("wall_samples", "state") ==
        Sums{{"idle", 4}, {"running", 1}});
  CHECK(Export("otlp", {path, "--without", "idle"}).ByStack("wall") ==
        Sums{{"app.Job.run", 50 * kMilli}});
}

TEST_CASE("each filter keeps what it keeps for a flame graph") {
  TracedRecorder shop;
  const std::string path = RecordShop(shop);
  const Words filter =
      GENERATE(Words{}, Words{"--from", "1.25s", "--to", "55s"},
               Words{"--thread", "http-2"}, Words{"-I", "Db."},
               Words{"-X", "Cart"}, Words{"--span", "GET /cart"},
               Words{"--trace", "7"}, Words{"--slower-than", "1s"});
  CAPTURE(filter);
  Words words = filter;
  words.push_back(path);
  for (const char* format : {"pprof", "otlp"}) {
    const Decoded decoded = Export(format, words);
    CHECK(decoded.ByStack("samples") == Collapsed(path, "cpu", filter));
    Sums wall = decoded.ByStack("wall");
    for (auto& [stack, nanos] : wall) nanos /= kMilli;
    CHECK(wall == Collapsed(path, "wall", filter));
  }
}

TEST_CASE("the time range is the recording's, or the filter's") {
  const std::string format = GENERATE("pprof", "otlp");
  const TempDir dir;
  const std::string path = dir.Path("crafted.jfr");
  CraftedChunk chunk;
  chunk.AddSample(chunk.Class("A"), "f");
  WriteFile(path, chunk.Finish());
  const Decoded whole = Export(format, {path});
  // It states no period, so no time is made up.
  CHECK(Describe(whole) == Words{"samples/count every 1 samples/count"});
  CHECK(whole.profiles[0].start_nanos / kMilli == 1'700'000'000'000);
  CHECK(whole.profiles[0].duration_nanos == 10'000 * kMilli);
  CHECK(Export(format, {path, "--to", "4s"}).profiles[0].duration_nanos ==
        4000 * kMilli);
}

class ThreeKinds : public FrameResolver {
 public:
  FrameInfo Resolve(Frame frame) override {
    const auto line = static_cast<int32_t>(frame.detail);
    if (frame.id == 1) return {"app/Map$Entry", "key", "()V", line};
    if (frame.id == 2) return {"lib/work.lua", "parse", "", line};
    return {"libc.so.6", "write", "", -1, 0, FrameType::kNativeCode};
  }
};

TEST_CASE("frames have their file, line, library and type") {
  TestRecorder recorder(
      {.resolver = std::make_shared<ThreeKinds>(), .max_stack_depth = 3});
  const std::vector<Frame> frames = {{3}, {2, 9}, {1, 42}, {1, 43}};
  recorder.DeclareSamples().CommitWith({.stack = frames},
                                       ThreadState::kDefault);
  const std::string path = recorder.Finish();
  const Decoded::Sample otlp = Export("otlp", {path}).samples.at(0);
  CHECK(otlp.stack == "[truncated];app.Map$Entry.key;lib/work.lua.parse;write");
  CHECK(otlp.details ==
        ":0::;app/Map.java:42::jvm;lib/work.lua:9::lua;:0:libc.so.6:native");
  const Decoded::Sample pprof = Export("pprof", {path}).samples.at(0);
  CHECK(pprof.stack == otlp.stack);
  CHECK(pprof.details ==
        ":0::;app/Map.java:42::;lib/work.lua:9::;:0:libc.so.6:");
  CHECK(Export("pprof", {path, "--without", "lines"}).samples.at(0).details ==
        ":0::;app/Map.java:0::;lib/work.lua:0::;:0::");
}

TEST_CASE("text is valid UTF-8 whatever the file holds") {
  CraftedChunk chunk;
  chunk.AddSample(chunk.Class("Abcdefgh"), "method01");
  std::string bytes = chunk.Finish();
  // A surrogate pair as the JVM writes it, and bytes that are not text.
  bytes.replace(bytes.find("Abcdefgh"), 8, "A\xed\xa0\xbd\xed\xb8\x80h");
  bytes.replace(bytes.find("method01"), 8, "met\xffhod\xc3");
  const TempDir dir;
  WriteFile(dir.Path("text.jfr"), bytes);
  CHECK(Export(GENERATE("pprof", "otlp"), {dir.Path("text.jfr")})
            .ByStack("samples") ==
        Sums{{"A\U0001F600h.met\uFFFDhod\uFFFD", 1}});
}

// Has every view but those of RecordShop().
std::string RecordMemory(TestRecorder& recorder) {
  const std::vector<Frame> stack = {{1, 5}};
  const TraceContext span(0, 7, 8, "load");
  Must(Must(recorder->Declare<int64_t, std::string_view, std::string_view>(
                {.name = "jfrw.Process", .thread = false}, {"pid"}, {"program"},
                {"command"}))
           .CommitToEveryChunk(77, "app", "app --password secret"));
  // The allocation samples, though in a later chunk, make this count for
  // nothing.
  Must(recorder->Declare<int64_t>(
           {.name = "jdk.ObjectAllocationInNewTLAB", .stack = true},
           {"tlabSize"}))
      .CommitWith({.stack = stack}, 1'000'000);
  const auto malloc = Must(recorder->Declare<int64_t, int64_t>(
      {.name = "profiler.Malloc", .stack = true}, {"address"}, {"size"}));
  malloc.CommitWith({.stack = stack}, 0x1000, 30);
  malloc.CommitWith({.stack = stack}, 0x2000, 400);
  Must(recorder->Declare<std::string_view>(
           {.name = "jfrw.OffCpu", .timed = true, .stack = true}, {"reason"}))
      .CommitWith({.start = 1000, .end = 6000, .stack = stack}, "disk");
  recorder.Rotate();
  Must(recorder->Declare<int64_t>({.name = "profiler.Free"}, {"address"}))
      .Commit(0x2000);
  const auto heap = Must(AllocationSampler::Start(
      *recorder, {.live = true, .release = [](uint64_t) {}}));
  heap->Record(1000, {.id = 1, .size = 16, .class_name = "[B", .stack = stack});
  heap->Record(200, {.id = 2,
                     .size = 16,
                     .class_name = "[I",
                     .stack = stack,
                     .context = &span});
  heap->Freed(1);
  return recorder.Finish();
}

TEST_CASE("the views of memory and of time off the CPU") {
  TestRecorder recorder(
      WithNumberResolver({.chunk_size = kMinChunkSize, .trace_context = true}));
  const std::string path = RecordMemory(recorder);
  const Decoded otlp = Export("otlp", {path});
  Sums totals{{"alloc_space", 1200},
              {"inuse_space", 200},
              {"malloc_bytes", 430},
              {"unfreed_bytes", 30},
              {"off_cpu", 5000}};
  CHECK(otlp.Totals() == totals);
  CHECK(otlp.ByStack("alloc_space") == Collapsed(path, "alloc"));
  CHECK(otlp.ByLabel("alloc_space", "span.name") ==
        Sums{{"", 1000}, {"load", 200}});
  CHECK(otlp.ByLabel("unfreed_bytes", "process.pid") == Sums{{"77", 30}});
  CHECK(Describe(otlp)[0] == "off_cpu/nanoseconds every 0 /");

  const Decoded pprof = Export("pprof", {path});
  totals.insert({{"alloc_samples", 2},
                 {"inuse_samples", 1},
                 {"malloc_samples", 2},
                 {"unfreed_samples", 1},
                 {"off_cpu_events", 1}});
  CHECK(pprof.Totals() == totals);
  CHECK(pprof.ByLabel("alloc_space", "class") ==
        Sums{{"byte[]", 1000}, {"int[]", 200}});
  CHECK(pprof.ByLabel("off_cpu", "reason") == Sums{{"disk", 5000}});
  CHECK(pprof.ByLabel("off_cpu", "program") == Sums{{"app", 5000}});
}

// Each sample is in a span of its own, and every tenth has a new method.
std::string RecordSpans(TracedRecorder& recorder, int count) {
  for (int i = 1; i <= count; ++i) {
    recorder.On("worker", TraceContext(1, i, i, i % 2 == 0 ? "even" : "odd"));
    recorder.Cpu(1000, absl::StrCat("Main.run;Task.step", i / 10 % 500));
  }
  return recorder.Finish();
}

TEST_CASE("more samples than memory holds are all written, in parts") {
  constexpr int kCount = 120'000;
  TracedRecorder recorder(true, size_t{1} << 20);
  const std::string path = RecordSpans(recorder, kCount);
  for (const char* format : {"pprof", "otlp"}) {
    const Decoded decoded = Export(format, {path});
    CHECK(decoded.ByStack("samples") == Collapsed(path, "cpu"));
    CHECK(decoded.ByLabel("samples", "span_id").size() == kCount);
    int mismatches = 0;
    for (const Decoded::Sample& sample : decoded.samples) {
      const std::string& span = sample.labels.at("span_id");
      const int i = std::stoi(span, nullptr, 16);
      if (!sample.labels.at("trace_id").ends_with(span) ||
          sample.stack != absl::StrCat("Main.run;Task.step", i / 10 % 500))
        ++mismatches;
    }
    CHECK(mismatches == 0);
  }
  const TempDir dir;
  const ProcessResult result =
      Run({Runfile("tools/cli/jfrw"), "export", path, "-o", dir.Path("a.otlp")},
          {.env = {"TMPDIR=" + dir.Path("missing")}});
  CHECK(result.exit_code == 1);
  CHECK_THAT(result.err, ContainsSubstring("TMPDIR"));
  CHECK_FALSE(std::filesystem::exists(dir.Path("a.otlp")));
}

TEST_CASE("the output's name gives the format and the compression") {
  TracedRecorder shop;
  const std::string path = RecordShop(shop);
  const TempDir dir;
  const auto write = [&](const std::string& name) {
    // The second time, it replaces its own file.
    for (int i = 0; i < 2; ++i)
      REQUIRE(Jfrw({"export", path, "-o", dir.Path(name)}).exit_code == 0);
    return ReadFile(dir.Path(name));
  };
  const auto unzip = [&](const std::string& name) {
    write(name);
    return RunOrThrow({"sh", "-c", "gzip -d <\"$0\"", dir.Path(name)}).out;
  };
  const std::string pprof = write("a.pb");
  CHECK(ReadPprof(dir.Path("a.pb")).default_type == "cpu");
  CHECK((unzip("a.PB.gz") == pprof));
  CHECK((unzip("a.pprof") == pprof));
  const std::string otlp = write("a.otlp");
  CHECK(ReadOtlp({dir.Path("a.otlp")}).Totals().at("samples") == 9);
  CHECK((unzip("a.otlp.gz") == otlp));
  CHECK((Jfrw({"export", path, "--format", " OTLP", "-o", "-"}).out == otlp));
  CHECK((
      RunOrThrow({"sh", "-c", "cat \"$1\" | \"$0\" export - --format otlp -o -",
                  Runfile("tools/cli/jfrw"), path})
          .out == otlp));
}

TEST_CASE("mistakes are named, and leave no file") {
  TracedRecorder shop;
  const std::string path = RecordShop(shop);
  const TempDir dir;
  const std::string out = dir.Path("a.pprof");
  const auto error = [&](Words words) {
    words.insert(words.begin(), {"export", path});
    const ProcessResult result = Jfrw(words);
    CHECK_FALSE(std::filesystem::exists(out));
    return absl::StrCat(result.exit_code, " ", result.err);
  };
  CHECK_THAT(error({}), StartsWith("2 jfrw: give -o"));
  CHECK_THAT(error({"-o", "-"}), StartsWith("2 jfrw: give --format"));
  CHECK_THAT(error({"-o", out, "--format", "json"}),
             StartsWith("2 jfrw: --format is pprof or otlp"));
  CHECK_THAT(error({"-o", out, "--format", "otlp"}),
             ContainsSubstring("another format"));
  CHECK_THAT(error({"-o", path, "--format", "otlp"}),
             ContainsSubstring("another kind"));
  CHECK_THAT(error({"-o", out, "--label", "zone"}),
             StartsWith("2 jfrw: --label is KEY=VALUE"));
  CHECK_THAT(error({"-o", out, "--without", "stacks"}),
             StartsWith("2 jfrw: --without is"));
  CHECK_THAT(error({"-o", out, "--view", "heap"}),
             StartsWith("2 jfrw: --view is one of"));
  CHECK_THAT(error({"-o", out, "--view", "cpu,alloc"}),
             ContainsSubstring("nothing for the alloc view"));
  CHECK_THAT(error({"-o", out, "--thread", "nobody"}), StartsWith("1 "));
  WriteFile(dir.Path("model.pb"), "\nsomething else");
  CHECK_THAT(error({"-o", dir.Path("model.pb")}),
             ContainsSubstring("will not replace"));
}

}  // namespace
}  // namespace jfrw::test
