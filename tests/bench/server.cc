// What profiling costs a server that has all the work it can do.

#include <algorithm>
#include <cmath>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "tests/bench/bench.h"
#include "tests/bench/contenders.h"
#include "tests/bench/workloads.h"
#include "tests/support/process.h"
#include "tests/support/usage.h"
#include "tests/workloads/java.h"

namespace jfrw::bench {
namespace {

constexpr int kWarmUpMillis = 20'000;
constexpr int kSettleMillis = 1000;
constexpr int kWindowMillis = 2000;
constexpr int kShareMillis = 8000;

struct Window {
  double requests_a_second;
  double p99_millis;
  double cpu_micros;  // Of the process, for each request.
};

// With its standard error. `script` has a paragraph for each of perf's samples.
std::string ShareOfProfiler(std::string_view script) {
  // The agents' threads and code, and the JVM's and the kernel's work for them.
  constexpr std::string_view kMarks[] = {
      "\njfrw-", "libjfrw_agent",    "Async-profiler", "libasyncProfiler",
      "Jvmti",   "posix_cpu_timers", "do_signal",      "rt_sigreturn"};
  double all = 0;
  double marked = 0;
  for (const absl::string_view sample :
       absl::StrSplit(script, "\n\n", absl::SkipWhitespace())) {
    ++all;
    // The agents' hooks call the JVM's own park, which is none of their cost.
    const std::string above_park =
        absl::StrCat("\n", sample.substr(0, sample.find("Unsafe_Park")));
    marked += std::ranges::any_of(kMarks, [&](std::string_view mark) {
      return absl::StrContains(above_park, mark);
    });
  }
  return absl::StrFormat("%.2f%% ± %.2f", 100 * marked / all,
                         100 * std::sqrt(marked) / all);
}

// Two JVMs can differ by more than a profiler costs, since their compilers
// decide differently. So one JVM takes turns with and without it.
class Server {
 public:
  Server(Contender agent, int rounds)
      : agent_(agent),
        jvm_(Command(25,
                     {"-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch", "-cp",
                      ServiceClassPath()},
                     {"Loaded", dir_.Path("tomcat")}),
             {.timeout = absl::Minutes(5 + rounds)}) {
    Load(kWarmUpMillis);
  }

  // Empty `events` for no profiler.
  Window Measure(const std::string& events) {
    Start(events);
    const Window window = Load(kWindowMillis);
    if (!events.empty()) Send("stop");
    return window;
  }

  // The clock cannot resolve 1%, so perf finds the profiler's share of the CPU.
  std::string MeasureShare(const std::string& events) {
    Start(events);
    Load(kShareMillis);  // A young recording costs more.
    const std::string data = dir_.Path("perf.data");
    test::Process perf({"perf", "record", "-q", "-e", "cpu-clock", "-F", "1999",
                        "-g", "-o", data, "-p", absl::StrCat(jvm_.pid()), "--",
                        "sleep", absl::StrCat(kShareMillis / 1000)});
    Load(kShareMillis);
    if (const test::ProcessResult result = perf.Wait(); result.exit_code != 0)
      throw std::runtime_error(test::Describe("perf record", result));
    if (!events.empty()) Send("stop");
    return ShareOfProfiler(
        test::RunOrThrow({"perf", "script", "-i", data, "--no-inline", "-F",
                          "comm,ip,sym,dso"})
            .out);
  }

 private:
  void Start(const std::string& events) {
    if (!events.empty())
      Send(absl::StrCat("start,jfr,interval=10ms,", events,
                        ",file=", dir_.Path("run.jfr")));
    Load(kSettleMillis);
  }

  void Send(const std::string& options) {
    if (!test::AttachLibrary(25, jvm_, LibraryOf(agent_),
                             absl::StrCat("\"", options, "\"")))
      throw std::runtime_error(Name(agent_) + " refused " + options);
  }

  Window Load(int millis) {
    const double before = test::CpuMicros(jvm_.pid());
    jvm_.WriteLine(absl::StrCat(millis));
    std::string line;
    while (!line.starts_with("result ")) line = jvm_.ReadLine();
    double requests = 0;
    double p99 = 0;
    std::istringstream(line.substr(line.find(' '))) >> requests >> p99;
    return {requests * 1000 / millis, p99 / 1e6,
            (test::CpuMicros(jvm_.pid()) - before) / requests};
  }

  const Contender agent_;
  const test::TempDir dir_;
  test::Process jvm_;
};

// The mean change in percent, and its standard error.
std::string Change(const std::vector<Window>& with,
                   const std::vector<Window>& without,
                   double Window::* figure) {
  const auto count = static_cast<double>(with.size());
  double sum = 0;
  double squares = 0;
  for (size_t i = 0; i < with.size(); ++i) {
    // Between the windows before and after, which cancels a slow drift.
    const double bare = (without[i].*figure + without[i + 1].*figure) / 2;
    const double change = 100 * (with[i].*figure / bare - 1);
    sum += change;
    squares += change * change;
  }
  const double variance = (squares - sum * sum / count) / (count - 1);
  return absl::StrFormat("%+.1f%% ± %.1f", sum / count,
                         std::sqrt(variance / count));
}

void Compare(Contender agent, const std::string& cpu, const std::string& all,
             int rounds) {
  Server server(agent, rounds);
  server.Measure(all);  // Loading an agent has code compiled again.
  std::vector<Window> bare = {server.Measure("")};
  std::vector<Window> sampled;
  std::vector<Window> everything;
  for (int round = 0; round < rounds; ++round) {
    sampled.push_back(server.Measure(cpu));
    everything.push_back(server.Measure(all));
    bare.push_back(server.Measure(""));
  }
  const auto figures = {&Window::requests_a_second, &Window::p99_millis,
                        &Window::cpu_micros};
  std::vector<std::string> cells = {Name(agent) + ": stopped"};
  for (const auto figure : figures) {
    Series series;
    for (const Window& window : bare) series.Add(window.*figure);
    cells.push_back(series.Show(figure == &Window::p99_millis ? 2 : 0));
  }
  cells.push_back(server.MeasureShare(""));
  Row(cells);
  for (const auto* windows : {&sampled, &everything}) {
    const std::string& events = windows == &sampled ? cpu : all;
    cells = {absl::StrCat("`", events, "`")};
    for (const auto figure : figures)
      cells.push_back(Change(*windows, bare, figure));
    cells.push_back(server.MeasureShare(events));
    Row(cells);
  }
}

}  // namespace

void Throughput(int rounds) {
  if (rounds < 2) throw std::runtime_error("server needs two rounds or more");
  Heading("Tomcat at full load", {"", "Requests a second", "p99, ms",
                                  "CPU a request, µs", "CPU in the profiler"});
  const std::string others = ",wall=50ms,lock=10us,alloc=512k";
  Compare(Contender::kJfrw, "event=cpu", "event=cpu" + others + ",context",
          rounds);
  Compare(Contender::kAsyncProfiler, "event=ctimer", "event=ctimer" + others,
          rounds);
}

}  // namespace jfrw::bench
