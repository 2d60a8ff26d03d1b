#include "session/options.h"

#include <csignal>
#include <string>

#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "session/values.h"

namespace jfrw::session {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

Options Parse(const std::string& text) {
  const absl::StatusOr<Options> options = ParseOptions(text);
  REQUIRE(options.status().message().empty());
  return *options;
}

CpuSamplerOptions Cpu(const std::string& text) {
  return Parse(text).cpu.value_or(CpuSamplerOptions{.interval = 0s});
}

TEST_CASE("cpu-clock is a way to take the CPU samples") {
  CHECK_FALSE(Parse("event=cpu").cpu_clock);
  CHECK(Parse("Event = CPU-Clock, wall").cpu_clock);
  CHECK(Cpu("event=cpu-clock,event=wall,interval=100us").interval == 100us);
  for (const std::string other : {"cpu", "signal=SIGPROF", "interval=99us"})
    CHECK_FALSE(ParseOptions("event=cpu-clock," + other).ok());
}

TEST_CASE("no options start a CPU recording") {
  CHECK(Parse("").action == Action::kStart);
  CHECK(Cpu("").interval == 10ms);
  CHECK(Parse("").recorder.clock.name() == "monotonic");
}

TEST_CASE("case, spaces, quotes, line ends and order change nothing") {
  const std::string text = GENERATE(
      "start,interval=2500us,file=My App.jfr,memlimit=8m",
      " MemLimit = 8 MB , FILE = My App.jfr ,, Interval = 2.5 MS, START \r\n",
      "\"jfr,event=ctimer,interval=2500000,file='My App.jfr',memlimit=8192k\"",
      "\xEF\xBB\xBFinterval=2500\u00b5s\r\nfile=My "
      "App.jfr\r\nmemlimit=8MiB\r\n");
  CHECK(Cpu(text).interval == 2500us);
  CHECK(Parse(text).file == "My App.jfr");
  CHECK(Parse(text).recorder.memory_limit == 8 << 20);
}

TEST_CASE("values have async-profiler's meanings") {
  CHECK(Parse("timeout=90").timeout == 90s);
  CHECK(Parse("chunktime=5m").recorder.chunk_time == 5min);
  CHECK(Cpu("signal=prof").signal == SIGPROF);
  CHECK(Cpu("signal=SIGRTMIN+3").signal == SIGRTMIN + 3);
  CHECK(Cpu("signal=40").signal == 40);
  CHECK(Cpu("cputime").cpu_time_events);
  CHECK_FALSE(Cpu("cputime=false").cpu_time_events);
  CHECK_FALSE(Parse("loglevel=NONE").log_level);
  CHECK(ExpandPath("a-%p-100%%.jfr", 42).value() == "a-42-100%.jfr");
  CHECK(ExpandPath("%t", 42).value().size() == 15);
  CHECK((HasPid("a-%p") && HasPid("a-%P") && !HasPid("a-%%p-%t")));
}

TEST_CASE("jfrsync takes a configuration or a switch") {
  CHECK(Parse("").jfrsync.empty());
  CHECK(Parse("JfrSync").jfrsync == "default");
  CHECK(Parse("jfrsync=On").jfrsync == "default");
  CHECK(Parse("jfrsync=false").jfrsync.empty());
  CHECK(Parse("jfrsync = My Settings.jfc ").jfrsync == "My Settings.jfc");
  CHECK_FALSE(Parse("perfmap,jfrsync").perf_map_only);
}

TEST_CASE("wall has an interval of its own, and alone starts no CPU sampler") {
  const auto interval = [](const std::string& text) {
    return Parse(text)
        .wall.value_or(WallSamplerOptions{.interval = -1ns})
        .interval;
  };
  CHECK_FALSE(Parse("").wall);
  for (const char* text : {"wall", "event=wall", " Event = WALL ", "wall=0"}) {
    CHECK(interval(text) == 50ms);
    CHECK_FALSE(Parse(text).cpu);
  }
  CHECK(interval("wall=20ms") == 20ms);
  CHECK(interval("event=wall,interval=20ms") == 20ms);
  CHECK_FALSE(Parse("event=wall,interval=20ms").cpu);
  for (const char* text :
       {"wall,interval=1ms", "event=cpu,event=wall,interval=1ms"}) {
    CHECK(interval(text) == 50ms);
    CHECK(Cpu(text).interval == 1ms);
  }
  CHECK_FALSE(Parse("wall,perfmap").perf_map_only);
  CHECK_FALSE(Parse("wall").recorder.trace_context);
  CHECK(Parse("context").recorder.trace_context);
}

TEST_CASE("alloc and nativemem take bytes, and alone start no CPU sampler") {
  const auto heap = [](const std::string& text) {
    return Parse(text).allocations.value_or(
        AllocationSamplerOptions{.interval = 0});
  };
  CHECK_FALSE(Parse("live=false").allocations);
  for (const char* text : {"alloc", " Event = ALLOC", "alloc=0", "live"}) {
    CHECK(heap(text).interval == 512 << 10);
    CHECK(heap(text).live == (text[0] == 'l'));
    CHECK_FALSE(Parse(text).cpu);
  }
  CHECK(heap("alloc = 2 MB,live").interval == 2 << 20);
  CHECK(Parse("event=nativemem").native_interval == 512 << 10);
  CHECK(Parse("nativemem=0").native_interval == 1);
  CHECK(Parse("nativemem=4096,event=cpu").native_interval == 4096);
  CHECK_FALSE(Parse("nativemem").cpu);
  CHECK_FALSE(ParseOptions("alloc=2g").ok());
  CHECK_FALSE(ParseOptions("alloc=10ms").ok());
}

TEST_CASE("lock has a threshold, and alone starts no CPU sampler") {
  const auto locks = [](const std::string& text) {
    return Parse(text).locks.value_or(LockSamplerOptions{.threshold = -1ns});
  };
  CHECK_FALSE(Parse("").locks);
  CHECK(locks("lock").threshold == 10us);
  CHECK(locks("event=lock").threshold == 10us);
  CHECK(locks("lock=0").threshold == 0ns);
  CHECK(locks("lock=500").threshold == 500ns);
  CHECK(locks("event=lock,lock=10ms").threshold == 10ms);
  CHECK_FALSE(locks("lock").park_events);
  CHECK(locks("parkevents,lock").park_events);
  CHECK_FALSE(Parse("lock").cpu);
  CHECK_FALSE(Parse("event=lock").cpu);
  CHECK(Parse("event=cpu,event=lock").cpu);
  CHECK(Parse("lock,cputime").cpu);
  CHECK(Cpu("lock,interval=1ms").interval == 1ms);
}

TEST_CASE("a repository has limits, and 0 is none") {
  const auto limited = Parse("maxsize=1g,repository=r,maxage=2h").repository;
  CHECK(limited.directory == "r");
  CHECK(limited.max_size == 1 << 30);
  CHECK(limited.max_age == 2h);
  CHECK(Parse("repository=r,maxsize=0,maxage=0").repository.max_size == 0);
  CHECK_FALSE(limited.exclusive);
  CHECK(Parse("repository=r,maxage=1h, Exclusive").repository.exclusive);
  CHECK(Parse("repository=r,compress").recorder.compress);
  CHECK(Parse("dump,file=a.jfr,last=5min").last == 5min);
}

TEST_CASE("each option of async-profiler is known") {
  for (const std::string_view name : absl::StrSplit(
           "start resume stop dump check status meminfo metrics list version "
           "collapsed flamegraph tree jfr jfropts jfrsync traces flat otlp "
           "samples total ratelimit chunksize chunktime event timeout loop "
           "memlimit alloc tlab nativemem nofree trace lock nativelock wall "
           "proc "
           "cpu all interval jstackdepth signal features safemode file log "
           "loglevel quiet fdtransfer filter ithread xthread include exclude "
           "threads sched record-cpu live nobatch alluser cstack clock "
           "target-cpu simple dot norm sig ann lib mcache begin end nostop "
           "ttsp "
           "title minwidth reverse inverted",
           ' ')) {
    CHECK_THAT(std::string(ParseOptions(name).status().message()),
               !ContainsSubstring("unknown") && !ContainsSubstring("{"));
  }
  CHECK(Parse("lock,cpu,quiet").cpu);
  CHECK(Parse("lock,event=itimer").cpu);
}

TEST_CASE("a mistake gets one line with the remedy") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"flie=a", "did you mean \"file\"?"},
      {"elephant", "the options are start stop"},
      {"interval=10", "from 10us to 1h (a bare number is nanoseconds)"},
      {"interval=10m", "is ambiguous; write ms or min"},
      {"interval=-1ms", "is not a time"},
      {"interval=1e400", "is not a time"},
      {"interval=99999999999999999999999d", "must be from"},
      {"interval=", "needs a value, such as interval=10ms"},
      {"interval=1ms,interval=2ms", R"(as both "1ms" and "2ms")"},
      {"lock=2h", "must be from"},
      {"lock=-1ms", "is not a time"},
      {"lock=", "needs a value, such as lock=10us"},
      {"parkevents", "needs lock as well"},
      {"start,stop", "is a second action"},
      {"start=now", "takes no value"},
      {"event=cycles", "is not supported"},
      {"event=nativelock", "lock records the pthread locks"},
      {"loop=1h", "use repository=DIR,maxage=1h to record continuously"},
      {"threads", "jfrw flame --threads"},
      {"file=profile.HTML", "jfrw record -f app.html"},
      {"file=a.collapsed", "jfrw record -o collapsed"},
      {"event=alloc,interval=500k", "in bytes to alloc"},
      {"wall=1us", "must be from"},
      {"event=wall,interval=10us", "must be from"},
      {"event=wall,interval=10ms,wall=20ms", "say the same"},
      {"clock=sundial", "monotonic_raw"},
      {"chunksize=lots", "is not a size"},
      {"memlimit=1k", "must be from 4m to 16g"},
      {"jstackdepth=0", "from 1 to 4096"},
      {"signal=profile", "is not a signal"},
      {"maxsize=1g", "add repository=DIR"},
      {"file=a.jfr,maxage=1h", "add repository=DIR"},
      {"repository=r,maxsize=250", "must be from 4k"},
      {"dump,repository=r", "goes with start"},
      {"repository=r,exclusive", "maxsize=N or maxage=T"},
      {"compress,file=a.jfr", "ends in .zst"},
      {"last=5min", "goes with dump"},
      {"file=50%.jfr", "%% for a percent sign"},
      {std::string(kMaxOptionBytes + 1, 'a'), "the limit is 65536"},
  }));
  const std::string said(ParseOptions(text).status().message());
  CHECK_THAT(said, ContainsSubstring(message) && !ContainsSubstring("\n"));
}

}  // namespace
}  // namespace jfrw::session
